#!/bin/bash
# Submits runs to a throw-away Slurm while killing clients, workers and daemons at random, and
# checks that no result is lost or doubled. The seed fixes the faults and their delays.
#
#   chaos.sh [RUNS [SEED]]      by default 100 runs; DAISYFLOW names another build's program
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
runs=${1:-100}
seed=${2:-1}
daisyflow=${DAISYFLOW:-$root/build/bin/daisyflow}
cases=12
PATH=$PATH:/usr/sbin
# shellcheck source=tests/support/skip.sh
. "$root/tests/support/skip.sh"
skip_unless slurm type slurmctld slurmd munged jq

work=$(mktemp -d /tmp/daisyflow-chaos.XXXXXX)
cluster() { "$root/scripts/dev-cluster.sh" "$1" "$work/cluster" "${@:2}"; }
trap 'cluster down' EXIT
eval "$(EXTRA_CONF=$'MessageTimeout=2\nBatchStartTimeout=3' cluster up)"
export HOME=$work
mkdir "$work/project"
cd "$work/project"
cat >chaos.yaml <<'YAML'
parameters: {partitions: [bellis4, zinnia], timeout: 30}
steps:
  build: echo 7 >factor
  run:
    a:
      command: |
        echo $DAISYFLOW_PARTITION/$n >>$HOME/$DAISYFLOW_RUN.ran
        sleep 0.1
        echo $((n * $(cat factor)))
      matrix: {n: 1..6}
      measurements: 1
      extract: {figure: '\d+'}
YAML

# Only ever one of this run's own: its command line names the run's home.
kill_one() {
    local pid
    pid=$(pgrep -f "/daisyflow-$1 $DAISYFLOW_HOME/" | head -n 1) || return 0
    kill -KILL "$pid" 2>/dev/null || true
}

restart() {
    cluster stop "$1" KILL
    cluster start "$1"
}

# At most two a run, since a case is rightly lost when its task breaks under it three times.
strike() {
    local nodes=(bellis4n1 bellis4n2 zinnia1) delay=$((RANDOM % 2 ? RANDOM % 250 : RANDOM % 2500))
    local fault=$((RANDOM % 6)) node=${nodes[RANDOM % 3]}
    sleep "$((delay / 1000)).$(printf %03d $((delay % 1000)))"
    case $fault in
        0 | 1) faults+=(client); kill -KILL "$client" 2>/dev/null || true ;;
        2 | 3) faults+=(worker); kill_one worker ;;
        4) faults+=("slurmd+keeper"); restart "$node"; kill_one keeper ;;
        5) faults+=(slurmctld); restart ctld ;;
    esac
}

# What an admin would do after a controller has crashed. It comes back with jobs of earlier runs
# that it takes to be running, and would not ask its nodes for half an hour; and it hands out job
# ids again, for which a node is drained.
mend_cluster() {
    scontrol reconfigure
    sinfo -h -t drain,down -o %N | xargs -r -I{} scontrol update NodeName={} State=RESUME
}

see_through() {
    for _ in {1..20}; do
        # A client that was refused, or killed before it had written the plan, has started nothing.
        if ! compgen -G "$DAISYFLOW_HOME/runs/*/plan.jsonl" >/dev/null; then
            if kill -0 "$client" 2>/dev/null; then
                sleep 1
            elif ! "$daisyflow" submit --detach chaos.yaml >"$work/wait.log" 2>&1; then
                mend_cluster
            fi
            continue
        fi
        timeout 12 "$daisyflow" wait >"$work/wait.log" 2>&1 && return
        [ $? = 124 ] || return 1
        mend_cluster
    done
    return 1
}

fail() {
    echo "run $run (${faults[*]}): $1; see $DAISYFLOW_HOME" >&2
    exit 1
}

RANDOM=$seed
repeated=0
for ((run = 1; run <= runs; run++)); do
    export DAISYFLOW_HOME=$work/home-$run
    faults=()
    "$daisyflow" submit chaos.yaml >"$work/client.log" 2>&1 &
    client=$!
    disown
    strike
    strike
    see_through || fail "wait failed: $(tail -n 12 "$work/wait.log")"

    report=$(echo "$DAISYFLOW_HOME"/runs/*/report.json)
    jq -e --argjson cases $cases '.cases | length == $cases and
        (map(.id) | unique | length) == $cases and
        all(.metrics.figure.samples == [7 * (.parameters.n | tonumber)])' "$report" >/dev/null ||
        fail "a result is missing, doubled or wrong"
    # Only a case that was under way may run again: one in each of the three tasks, for each fault.
    extra=$(($(wc -l <"$work/$(jq -r .run "$report").ran") - cases))
    [[ $extra -le 6 && ($extra = 0 || ${faults[*]} != "client client") ]] ||
        fail "$extra cases ran again"
    repeated=$((repeated + extra))
    echo "run $run: ${faults[*]}: whole"
done
cluster down
trap - EXIT
rm -rf "$work"
echo "seed $seed: $runs runs, $((runs * cases)) results, none lost or doubled;" \
    "$repeated cases ran again"
