#!/usr/bin/env bash
# From raysel's folder, with its environment active:
#   sbatch cluster/slurm.sbatch JOB.toml [flags of raysel submit]   run one job, then end
#   sbatch cluster/slurm.sbatch                                     stay until the time is up
# From elsewhere, set RAYSEL_START to the path of start.sh. The nodes must share your home folder.
#SBATCH --job-name=raysel
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
set -euo pipefail

start=${RAYSEL_START:-$SLURM_SUBMIT_DIR/cluster/start.sh}
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
# Other jobs may share these nodes. Ray's workers take ports from 10002 to 19999.
port=$((20000 + SLURM_JOB_ID % 4000 * 3))
join_seconds=180
logs=$(mktemp -d)
head_pid=''
declare -A steps=()

# The address by which this node reaches the last one. Its own name may well mean 127.0.1.1 here.
ip=127.0.0.1
if ((${#nodes[@]} > 1)); then
  other=$(scontrol show node "${nodes[-1]}" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
  ip=$(python3 -c 'import socket, sys
probe = socket.socket(type=socket.SOCK_DGRAM)
probe.connect((sys.argv[1], 9))  # sends nothing
print(probe.getsockname()[0])' "$other")
fi

stop() {
  trap '' TERM
  set +e
  kill "$head_pid" 2>/dev/null
  # Through Slurm: srun would pass a SIGTERM on as SIGKILL, and the workers could not clean up.
  if ((${#steps[@]})); then scancel --quiet --signal=TERM "$SLURM_JOB_ID"; fi
  for _ in {1..100}; do
    [[ -z $(jobs -r) ]] && break
    sleep 0.2
  done
  rm -rf "$logs"
}
trap stop EXIT

# This script runs on the first node, so the dashboard can stay on loopback.
"$start" head --ip "$ip" --cpus "$SLURM_CPUS_PER_TASK" --port "$port" \
  --dashboard-port $((port + 1)) --mlflow-port $((port + 2)) >"$logs/head" &
head_pid=$!
until grep -qs ^Ready "$logs/head"; do
  kill -0 "$head_pid" 2>/dev/null || exit 1
  sleep 0.5
done
echo "Head:    ${nodes[0]}"
cat "$logs/head"

for node in "${nodes[@]:1}"; do
  srun --nodes=1 --ntasks=1 --nodelist="$node" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "$start" worker "$ip:$port" --cpus "$SLURM_CPUS_PER_TASK" >"$logs/$node.out" 2>&1 &
  steps[$node]=$!
done
deadline=$((SECONDS + join_seconds))
for node in "${nodes[@]:1}"; do
  until grep -qs ^Ready "$logs/$node.out"; do
    if ! kill -0 "${steps[$node]}" 2>/dev/null || ((SECONDS > deadline)); then
      echo "Worker:  $node has not joined $ip:$port. Going on without it." >&2
      tail -n 20 "$logs/$node.out" >&2
      continue 2
    fi
    sleep 0.5
  done
  echo "Worker:  $node joined"
done

if (($#)); then
  raysel submit "$@" --address "http://127.0.0.1:$((port + 1))"
else
  wait "$head_pid"
fi
