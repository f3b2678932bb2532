#!/bin/bash
# Configures and builds in build/. Arguments go to CMake, which remembers them.
set -euo pipefail
cd "$(dirname "$0")/.."

options=()
if [ ! -e build/CMakeCache.txt ]; then
    ! command -v ninja >/dev/null || options+=(-G Ninja)
    ! command -v ccache >/dev/null || options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
fi
# Lets ccache serve a checkout in another folder.
export CCACHE_BASEDIR=$PWD
cmake -S . -B build --log-level=NOTICE "${options[@]}" "$@" >&2
cmake --build build --parallel "$(nproc)" >&2
