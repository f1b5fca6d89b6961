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
ip=$(getent ahostsv4 "${nodes[0]}" | awk 'NR == 1 { print $1 }')
# Other jobs may share these nodes. Ray's workers take ports from 10002 to 19999.
port=$((20000 + SLURM_JOB_ID % 4000 * 3))
log=$(mktemp)
steps=()
trap 'kill "${steps[@]}" 2>/dev/null || true; wait; rm -f "$log"' EXIT

# This script runs on the first node, so the dashboard can stay on loopback.
"$start" head --ip "$ip" --cpus "$SLURM_CPUS_PER_TASK" --port "$port" \
  --dashboard-port $((port + 1)) --mlflow-port $((port + 2)) >"$log" &
steps+=($!)
until grep -q ^Ready "$log"; do
  kill -0 "${steps[0]}" 2>/dev/null || exit 1
  sleep 1
done
echo "Head:    ${nodes[0]}"
cat "$log"

for node in "${nodes[@]:1}"; do
  srun --nodes=1 --ntasks=1 --nodelist="$node" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "$start" worker "$ip:$port" --cpus "$SLURM_CPUS_PER_TASK" &
  steps+=($!)
done

if (($#)); then
  raysel submit "$@" --address "http://127.0.0.1:$((port + 1))"
else
  wait "${steps[0]}"
fi
