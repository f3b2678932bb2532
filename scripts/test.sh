#!/bin/bash
# Installs what is missing, builds, and runs every test. Arguments go to CTest: -R slurm, say.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build test
DAISYFLOW_TEST_TOOLS=$(scripts/install-test-tools.sh)
export DAISYFLOW_TEST_TOOLS
scripts/build.sh -DDAISYFLOW_TESTS=ON -DDAISYFLOW_WERROR="${DAISYFLOW_WERROR:-OFF}"

# The end-to-end tests mostly wait for Slurm, so more of them run at once than there are cores.
ctest --test-dir build --output-on-failure --no-tests=error --parallel $(($(nproc) + 2)) "$@"
