#!/bin/bash
# jmh-forks.sh FOLDER >forks.tsv
#
# Real noise between runs of unchanged code, for the error rates in docs/performance.md.
# FOLDER is a checkout of SEALABQualityGroup/icpe-data-challenge-jmh. Each line has a project, a
# benchmark, and for each of its ten forks the median time of the second half of its iterations.
set -euo pipefail
export LC_ALL=C

for file in "${1:?name the checkout of the data set}"/timeseries/*.json; do
    name=$(basename "$file" .json)
    jq -r --arg project "${name%%#*}" --arg benchmark "${name#*#}" '
        def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
        [$project, $benchmark] + map(.[length / 2 | floor:] | median) | @tsv' "$file"
done
