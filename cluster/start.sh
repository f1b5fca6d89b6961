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
  --expose            head: let other machines reach the dashboard and MLflow, which has no login
TEXT
}

refuse() {
  echo "start.sh: $1" >&2
  exit 2
}

role=head head='' ip='' cpus='' expose='' dir=$HOME/raysel-cluster
port=6379 dashboard_port=8265 mlflow_port=5000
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
unset RAY_ADDRESS
ray=(ray)
ray_options=(--block --disable-usage-stats --dashboard-agent-listen-port=0)
ray_options+=(${cpus:+"--num-cpus=$cpus"} ${ip:+"--node-ip-address=$ip"})
if [[ $role == head && -z $ip ]] || [[ ${head:-$ip} =~ ^(127\.|localhost) ]]; then
  # Loopback only, on Linux too, and on ports that other nodes here do not use.
  export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0
  ray_options+=(--min-worker-port=0 --max-worker-port=0)
  # `ray start` reads the same setting as "one node only". Its nodes work well on loopback.
  ray=(python -P -c 'from ray.scripts import scripts; from types import SimpleNamespace
constants = vars(scripts.ray_constants) | {"ENABLE_RAY_CLUSTER": True}
scripts.ray_constants = SimpleNamespace(**constants)
scripts.main()')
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

token="RAY_AUTH_TOKEN"
if [[ -z ${RAY_AUTH_TOKEN-} ]]; then
  token=${RAY_AUTH_TOKEN_PATH:-$HOME/.ray/auth_token}
  if [[ ! -s $token ]]; then
    [[ $role == head ]] || refuse "copy the head's token to $token, or set RAY_AUTH_TOKEN"
    (umask 077 && mkdir -p "$(dirname "$token")")
    (umask 077 && python -c 'import secrets; print(secrets.token_hex(32), end="")' >"$token")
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

pause_or_fail() {
  for group in "${groups[@]}"; do
    if ! kill -0 "$group" 2>/dev/null; then
      tail -n 20 "$scratch"/*.log >&2
      exit 1
    fi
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

if [[ $role == head ]]; then
  (umask 077 && mkdir -p "$dir")
  dir=$(cd "$dir" && pwd)
  bind=127.0.0.1 shown=127.0.0.1
  if [[ -n $expose ]]; then bind=0.0.0.0 shown=$ip; fi
  hosts="localhost:*,127.0.0.1:*,$shown:*,$(hostname):*"
  launch mlflow env MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false mlflow server --workers=1 \
    --host="$bind" --port="$mlflow_port" --allowed-hosts="$hosts" \
    --cors-allowed-origins="http://$shown:$mlflow_port,http://$(hostname):$mlflow_port" \
    --backend-store-uri="sqlite:///$dir/mlflow.db" --artifacts-destination="$dir/artifacts"
  export MLFLOW_TRACKING_URI=http://127.0.0.1:$mlflow_port RAYSEL_JOBS=$dir/jobs
  launch ray "${ray_start[@]}" "${ray_options[@]}" --head --port="$port" \
    --include-dashboard=true --dashboard-host="$bind" --dashboard-port="$dashboard_port"
else
  launch ray "${ray_start[@]}" "${ray_options[@]}" --address="$head"
fi

until grep -qs "Ray runtime started" "$scratch/ray.log"; do pause_or_fail 0.2; done
if [[ $role == head ]]; then
  until listens 127.0.0.1 "$mlflow_port"; do pause_or_fail 0.3; done
  echo "Submit:  raysel submit JOB.toml --address http://$shown:$dashboard_port"
  echo "MLflow:  http://$shown:$mlflow_port"
  echo "Workers: start.sh worker ${ip:-127.0.0.1}:$port"
  echo "Token:   in $token"
fi
echo "Ready. Ctrl-C stops this node."
while true; do pause_or_fail 1; done
