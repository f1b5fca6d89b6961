#!/usr/bin/env bash
# Starts one node of a Ray cluster for raysel, and stays until Ctrl-C.
set -euo pipefail

usage() {
  cat <<'TEXT'
start.sh                    a private cluster on this machine, with an MLflow server
start.sh head --ip ADDRESS  the same, open to workers on other machines
start.sh worker HEAD:PORT   join a head

  --cpus N            cores to offer (default: all)
  --ip ADDRESS        this machine's address on the cluster's network
  --dir FOLDER        head: where MLflow's data and jobs' results stay (default: ~/raysel-cluster)
  --port N            head: the port that workers join (default: 6379)
  --dashboard-port N  head: the port for raysel submit (default: 8265)
  --mlflow-port N     head: MLflow's port (default: 5000)
  --expose            head: let other machines reach the dashboard and MLflow
TEXT
}

refuse() {
  echo "start.sh: $1" >&2
  exit 2
}

role=head head='' ip='' cpus='' expose='' dir=$HOME/raysel-cluster
port=6379 dashboard_port=8265 mlflow_port=5000
rejoin_seconds=600
while (($#)); do
  case $1 in
    head) shift && continue ;;
    --expose) expose=yes && shift && continue ;;
    -h | --help) usage && exit ;;
    worker) role=worker head=${2-} ;;
    --cpus) cpus=${2-} ;;
    --ip) ip=${2-} ;;
    --dir) dir=${2-} ;;
    --port) port=${2-} ;;
    --dashboard-port) dashboard_port=${2-} ;;
    --mlflow-port) mlflow_port=${2-} ;;
    *) refuse "unknown argument $1 (see --help)" ;;
  esac
  [[ -n ${2-} ]] || refuse "$1 needs a value"
  shift 2
done
[[ $cpus$port$dashboard_port$mlflow_port =~ ^[0-9]+$ ]] || refuse "--cpus and ports are numbers"
[[ -z $expose || -n $ip ]] || refuse "--expose needs --ip"

# Jobs call `python`, so raysel's environment goes first on the path.
raysel=$(command -v raysel || echo "$(dirname "$0")/../.venv/bin/raysel")
[[ -x $raysel ]] || refuse "activate the environment in which raysel is installed"
PATH=$(cd "$(dirname "$raysel")" && pwd):$PATH

listens() {
  python -c 'import socket, sys; socket.create_connection(sys.argv[1:], 3)' "$@" 2>/dev/null
}

export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
export MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=''
# A node whose agents take over half a minute, as from a network disk, would end itself.
export RAY_agent_register_timeout_ms=300000 RAY_raylet_start_wait_time_s=300
unset RAY_ADDRESS
ray=(ray)
ray_options=(--block --disable-usage-stats --dashboard-agent-listen-port=0)
# Ray itself would not see the limit of a Slurm job.
memory=$(python -P -c 'from raysel.backends.machine import usable_memory; print(usable_memory())')
ray_options+=("--memory=$memory" ${cpus:+"--num-cpus=$cpus"} ${ip:+"--node-ip-address=$ip"})
if [[ $role == head && -z $ip ]] || [[ ${head:-$ip} =~ ^(127\.|localhost) ]]; then
  # Loopback only, on Linux too, and on ports that other nodes here do not use.
  export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0
  ray_options+=(--min-worker-port=0 --max-worker-port=0)
  ray=(python -P -m raysel.backends.ray_internals)
else
  export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=1
fi

if [[ $role == head ]]; then
  for taken in "$port" "$dashboard_port" "$mlflow_port"; do
    if listens 127.0.0.1 "$taken"; then refuse "port $taken is in use (see --help)"; fi
  done
else
  [[ $head == *:* ]] || head=$head:$port
  listens "${head%:*}" "${head##*:}" || refuse "no head answers at $head"
fi

new_token() {
  (umask 077 && python -c 'import secrets; print(secrets.token_hex(32), end="")' >"$1")
}

token="RAY_AUTH_TOKEN"
if [[ -z ${RAY_AUTH_TOKEN-} ]]; then
  token=${RAY_AUTH_TOKEN_PATH:-$HOME/.ray/auth_token}
  if [[ ! -s $token ]]; then
    [[ $role == head ]] || refuse "copy the head's token to $token, or set RAY_AUTH_TOKEN"
    (umask 077 && mkdir -p "$(dirname "$token")")
    new_token "$token"
  fi
  export RAY_AUTH_TOKEN_PATH=$token
fi

# Short, because Ray puts sockets there. Uploaded data goes with it at the end.
scratch=$(mktemp -d "${RAY_TMPDIR:-/tmp}/raysel.XXXX")
groups=()

# By process group: `ray stop` would end every Ray on the machine.
stop() {
  trap '' INT TERM HUP
  exec 2>/dev/null
  set +e
  rm -rf "$scratch"/session_*/runtime_resources # first, since a scheduler's SIGKILL may be near
  for group in ${groups[@]+"${groups[@]}"}; do kill -TERM "$group"; done
  for _ in {1..50}; do
    [[ -z $(jobs -r) ]] && break
    sleep 0.1
  done
  for group in ${groups[@]+"${groups[@]}"}; do kill -KILL -- "-$group"; done
  rm -rf "$scratch"
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

launch() {
  local name=$1
  shift
  set -m
  "$@" </dev/null >"$scratch/$name.log" 2>&1 &
  groups+=($!)
  set +m
}

fail() {
  tail -n 20 "$scratch"/*.log >&2
  exit 1
}

pause_or_fail() {
  for group in "${groups[@]}"; do
    kill -0 "$group" 2>/dev/null || fail
  done
  sleep "$1" &
  wait $!
}

# Ray asks cloud metadata hosts unless its home holds this file, so it gets a mirror of yours.
mkdir "$scratch/home"
echo '{}' >"$scratch/home/ray_bootstrap_config.yaml"
for entry in "$HOME"/* "$HOME"/.[!.]*; do
  if [[ -e $entry ]]; then ln -s "$entry" "$scratch/home/" 2>/dev/null || true; fi
done
ray_start=(env HOME="$scratch/home" RAY_TMPDIR="$scratch" "${ray[@]}" start --temp-dir="$scratch")

# Fails if Ray ends before it has started.
start_ray() {
  rm -f "$scratch/ray.log"
  launch ray "${ray_start[@]}" "${ray_options[@]}" "$@"
  ray_pid=$!
  until grep -qs "Ray runtime started" "$scratch/ray.log"; do
    kill -0 "$ray_pid" 2>/dev/null || return 1
    sleep 0.2
  done
}

run_head() {
  (umask 077 && mkdir -p "$dir")
  dir=$(cd "$dir" && pwd)
  local bind=127.0.0.1 shown=127.0.0.1 mlflow_token
  if [[ -n $expose ]]; then bind=0.0.0.0 shown=$ip; fi
  [[ -s $dir/mlflow-token ]] || new_token "$dir/mlflow-token"
  mlflow_token=$(<"$dir/mlflow-token")
  launch mlflow env MLFLOW_SERVER_ALLOWED_HOSTS="localhost:*,127.0.0.1:*,$shown:*,$(hostname):*" \
    MLFLOW_SERVER_CORS_ALLOWED_ORIGINS="http://$shown:$mlflow_port,http://$(hostname):$mlflow_port" \
    python -P -m raysel.tracking.server "$dir" "$bind" "$mlflow_port"
  export MLFLOW_TRACKING_URI=http://raysel:$mlflow_token@127.0.0.1:$mlflow_port RAYSEL_JOBS=$dir/jobs
  start_ray --head --port="$port" \
    --include-dashboard=true --dashboard-host="$bind" --dashboard-port="$dashboard_port" || fail
  for served in "$mlflow_port" "$dashboard_port"; do
    until listens 127.0.0.1 "$served"; do pause_or_fail 0.3; done
  done
  pause_or_fail 0

  echo "Submit:  raysel submit JOB.toml --address http://$shown:$dashboard_port"
  if [[ -t 1 ]]; then
    echo "MLflow:  http://$shown:$mlflow_port/?token=$mlflow_token"
  else # others may be able to read a log
    echo "MLflow:  http://$shown:$mlflow_port (any user name; the password is in $dir/mlflow-token)"
  fi
  echo "Workers: start.sh worker ${ip:-127.0.0.1}:$port"
  if [[ $ip =~ ^(127\.|localhost) ]]; then echo "         $ip is loopback: no other machine can join."; fi
  echo "Token:   in $token"
  echo "Ready. Ctrl-C stops this node."
  while true; do pause_or_fail 1; done
}

# Ray ends a node that was cut off, or whose head has restarted. It then joins as a new one.
run_worker() {
  local status deadline
  start_ray --address="$head" || fail
  while true; do
    echo "Ready. Ctrl-C stops this node."
    status=0
    wait "$ray_pid" || status=$?
    ((status <= 128)) || fail # somebody killed it
    echo "This node has left the cluster. Joining again once $head answers ..."
    deadline=$((SECONDS + rejoin_seconds))
    until rejoin; do
      ((SECONDS < deadline)) || { echo "start.sh: gave up after $rejoin_seconds s" >&2 && fail; }
      sleep 1
    done
  done
}

rejoin() {
  for group in ${groups[@]+"${groups[@]}"}; do kill -KILL -- "-$group" 2>/dev/null || true; done
  groups=()
  rm -rf "$scratch"/session_*
  listens "${head%:*}" "${head##*:}" && start_ray --address="$head"
}

if [[ $role == head ]]; then run_head; else run_worker; fi
