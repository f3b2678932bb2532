#!/bin/bash
# Counts the jobs and RPCs that a waiting run costs the controller of a throw-away Slurm. Counting
# begins once the run has been submitted.
#
#   waiting-cost.sh node|queue|partition|run|many|validation detached|client [SECONDS]
#
# DAISYFLOW names another build's program.
set -euo pipefail
[ $# -ge 2 ] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
root=$(realpath "$(dirname "$0")/..")
state=$1
mode=$2
seconds=${3:-300}
daisyflow=${DAISYFLOW:-$root/build/bin/daisyflow}
PATH=$PATH:/usr/sbin

work=$(mktemp -d /tmp/daisyflow-waiting.XXXXXX)
trap '"$root/scripts/dev-cluster.sh" down "$work/cluster"; rm -rf "$work"' EXIT
conf=
[ "$state" != queue ] || conf=MaxJobCount=4
eval "$(EXTRA_CONF=$conf "$root/scripts/dev-cluster.sh" up "$work/cluster")"
export DAISYFLOW_HOME=$work/home
mkdir "$work/project"
cd "$work/project"

workflow() { echo "steps: {run: {a: {measurements: 1, $1}}}" >bench.yaml; }
occupy() {
    sbatch -Q --exclusive -o /dev/null "$@" --wrap 'sleep 1d'
    until [ -n "$(squeue -h -t running)" ]; do sleep 0.2; done
}
command=(submit bench.yaml)
workflow "command: 'true'"
case $state in
    node) occupy -w bellis4n1; workflow "command: 'true', nodes: each" ;;
    queue) for _ in 1 2 3; do sbatch -Q -H -o /dev/null --wrap true; done ;;
    partition) occupy -N2 ;;
    run)
        workflow "command: sleep 1d, timeout: 24h, slurm: {nodes: 2}"
        DAISYFLOW_HOME=$work/other "$daisyflow" submit --detach bench.yaml >/dev/null 2>&1
        workflow "command: 'true'" ;;
    many)
        occupy -N2
        echo "{keeper_partition: tansy, partitions: {bellis4: {max_jobs: 200}}}" >partitions.yaml
        workflow "command: 'true', matrix: {m: 1..120}, slurm: {memory: '\${m}M'}" ;;
    validation)
        occupy -w bellis4n1
        workflow "command: 'true'"
        command=(validate bellis4 --workflow bench.yaml) ;;
    *) exit 2 ;;
esac

if [ "$mode" = detached ]; then
    "$daisyflow" "${command[@]}" --detach >"$work/log" 2>&1
else
    "$daisyflow" "${command[@]}" >"$work/log" 2>&1 &
    until compgen -G "$DAISYFLOW_HOME/runs/*/batches/no-keeper" >/dev/null ||
        grep -qs '"backs_up":[0-9]' "$DAISYFLOW_HOME"/runs/*/batches/*; do sleep 0.2; done
fi
if [ "$state" = partition ]; then
    scontrol update PartitionName=bellis4 State=DOWN
    scancel --name wrap
fi

jobs_so_far() { sdiag | awk '/^Jobs submitted:/ { print $3 }'; }
rpcs_so_far() {
    sdiag | awk -F 'count:' '/^\t(REQUEST|MESSAGE)_/ && !/STATS_INFO/ { n += $2 } END { print n }'
}
jobs=$(jobs_so_far)
rpcs=$(rpcs_so_far)
sleep "$seconds"
rpcs=$(($(rpcs_so_far) - rpcs))
echo "$state, $mode: $(($(jobs_so_far) - jobs)) jobs and $rpcs RPCs in $seconds s;" \
    "the run is $("$daisyflow" list --json | jq -r '.runs[0].status')"
"$daisyflow" cancel >/dev/null 2>&1 || true
wait
