#!/bin/bash
# Fuzzes the readers of workflows and partitions.yaml with libFuzzer, built in build-fuzz/.
#
#   fuzz.sh [SECONDS]      by default 300; what it finds is left in build-fuzz/
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build test fuzz
checks='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
CXX=clang++ BUILD_DIR=build-fuzz BUILD_TARGET=fuzz_workflow scripts/build.sh -DDAISYFLOW_TESTS=ON \
    -DDAISYFLOW_FUZZ=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="-O1 -g1 $checks"

# It starts from the project's own examples, and knows the language's words.
mkdir -p build-fuzz/corpus
cp workflows/* partitions.yaml build-fuzz/corpus
awk '/^```/ { file = "" }
     file { print >file }
     /^```yaml/ { file = "build-fuzz/corpus/doc-" ++n }' docs/*.md
grep -oE '"[a-z_-]+"' workflow.schema.json | sort -u >build-fuzz/words
build-fuzz/tests/fuzz_workflow -max_total_time="${1:-300}" -timeout=10 -max_len=4096 \
    -dict=build-fuzz/words -artifact_prefix=build-fuzz/ build-fuzz/corpus
