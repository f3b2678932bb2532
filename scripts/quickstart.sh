#!/bin/bash
# Installs what is missing, builds, and runs workflows/quickstart.yaml on this machine.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build
scripts/build.sh
build/bin/daisyflow submit --local workflows/quickstart.yaml
