#!/bin/bash
# Cross-builds the NEON kernels and has them pass their self-checks under qemu-user.
set -euo pipefail
cd "$(dirname "$0")/../.."

. tests/support/skip.sh
skip_unless aarch64 type aarch64-linux-gnu-g++ qemu-aarch64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
aarch64-linux-gnu-g++ -std=c++20 -O2 -Wall -Wextra -Wno-missing-field-initializers -Werror \
    -static -pthread -I. -o "$work/kernels" tests/kernels/emulated/cpu_kernels_main.cpp \
    kernels/cpu/{first_touch_buffer,core_frequency,instruction_sets,load_throughput}.cpp \
    kernels/cpu/{memory_latency,peak_flops,pinned_thread_team,simd_loops_neon,stream}.cpp
qemu-aarch64 -cpu cortex-a72 "$work/kernels"
