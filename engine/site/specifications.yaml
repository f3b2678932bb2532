# What processors' makers state. A site adds to these, or replaces one, under `specifications` in
# partitions.yaml; docs/peaks.md describes the keys. Where a source says "unchecked", the figure has
# been compared with neither the maker's own document nor the hardware.

# Designs of cores. They match x86 by vendor, family and model, and Arm by implementer and part.

Haswell:
  matches: [GenuineIntel 6 60, GenuineIntel 6 63]
  source: two 256-bit FMA units and two 256-bit load ports; from secondary sources
  flop_dp_per_cycle: 16
  flop_sp_per_cycle: 32
  loads_per_cycle: 2
  vector_loads_per_cycle: 2
  load_bytes_per_cycle: 64

Golden Cove server:
  matches: [GenuineIntel 6 143, GenuineIntel 6 207]
  source: two 512-bit FMA units; three load ports, two of them 512 bits wide; unchecked
  flop_dp_per_cycle: 32
  flop_sp_per_cycle: 64
  loads_per_cycle: 3
  vector_loads_per_cycle: 2
  load_bytes_per_cycle: 128

Zen 4:
  matches: [AuthenticAMD 25 17, AuthenticAMD 25 97, AuthenticAMD 25 160]
  source: >-
    two 256-bit FMA units, which AVX-512 does not add to; three loads, two of them of 256 bits;
    agrees with peak_flops and load_throughput on an EPYC
  flop_dp_per_cycle: 16
  flop_sp_per_cycle: 32
  loads_per_cycle: 3
  vector_loads_per_cycle: 2
  load_bytes_per_cycle: 64

Zen 5 server:
  matches: [AuthenticAMD 26 2, AuthenticAMD 26 17]
  source: two 512-bit FMA units; four loads, two of them of 512 bits; unchecked
  flop_dp_per_cycle: 32
  flop_sp_per_cycle: 64
  loads_per_cycle: 4
  vector_loads_per_cycle: 2
  load_bytes_per_cycle: 128

Cortex-A72:
  matches: [0x41 0xd08]
  source: two 64-bit FMA units and one 128-bit load port; unchecked
  flop_dp_per_cycle: 4
  flop_sp_per_cycle: 8
  loads_per_cycle: 1
  vector_loads_per_cycle: 1
  load_bytes_per_cycle: 16

Cortex-A76:
  matches: [0x41 0xd0b]
  source: two 128-bit FMA units and two 128-bit load ports; unchecked
  flop_dp_per_cycle: 8
  flop_sp_per_cycle: 16
  loads_per_cycle: 2
  vector_loads_per_cycle: 2
  load_bytes_per_cycle: 32

Cortex-A78:
  matches: [Cortex-A78AE, 0x41 0xd41, 0x41 0xd42]
  source: two 128-bit FMA units and three 128-bit load ports; unchecked
  flop_dp_per_cycle: 8
  flop_sp_per_cycle: 16
  loads_per_cycle: 3
  vector_loads_per_cycle: 3
  load_bytes_per_cycle: 48

Neoverse N1:
  matches: [0x41 0xd0c]
  source: two 128-bit FMA units and two 128-bit load ports; unchecked
  flop_dp_per_cycle: 8
  flop_sp_per_cycle: 16
  loads_per_cycle: 2
  vector_loads_per_cycle: 2
  load_bytes_per_cycle: 32

# CPUs

Raspberry Pi 4:
  matches: [Raspberry Pi 4 Model B, Cortex-A72 (Raspberry Pi 4), BCM2711]
  source: >-
    github.com/gitluis/pi-cluster/wiki for the cores, 1.5 GHz and LPDDR4-3200; the 1.8 GHz of later
    boards and the 32-bit memory bus are unchecked
  design: Cortex-A72
  cores: 4
  clock: 1.5 GHz
  turbo_clock: 1.8 GHz
  memory_bandwidth: 12.8 GB/s

Raspberry Pi 5:
  matches: [Raspberry Pi 5 Model B, Cortex-A76 (Raspberry Pi 5), BCM2712]
  source: >-
    docs.zephyrproject.org/4.0.0/boards/raspberrypi/rpi_5 for the cores, the clock and LPDDR4X-4267;
    the 32-bit memory bus is unchecked
  design: Cortex-A76
  cores: 4
  clock: 2.4 GHz
  memory_bandwidth: 17.1 GB/s

Jetson Orin Nano Super CPU:
  matches:
    - Orin Nano Super CPU
    - Jetson Orin Nano Super
    - Cortex-A78 (Jetson Orin Nano Super)
    - NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super
  source: NVIDIA's data sheet, as quoted by brojogopalsapui.com; the memory is shared with the GPU
  design: Cortex-A78
  cores: 6
  clock: 1.7 GHz
  memory_bandwidth: 102 GB/s

AMD EPYC 9554:
  matches: [EPYC 9554P]
  source: hpctech.co.jp/product/amd-epyc-9004-series; twelve channels of DDR5-4800
  design: Zen 4
  cores: 64
  clock: 3.1 GHz
  turbo_clock: 3.75 GHz
  memory_bandwidth: 460.8 GB/s

Intel Xeon Silver 4516Y+:
  matches: [Xeon 4516Y]
  source: >-
    cores and clocks from secondary sources; eight channels of DDR5-4400, unchecked. No clock for
    all cores is known, so their ceiling is higher than they can reach
  design: Golden Cove server
  cores: 24
  clock: 2.2 GHz
  turbo_clock: 3.7 GHz
  memory_bandwidth: 281.6 GB/s

Ampere Altra Max M128-30:
  matches: [Altra Max, M128-30]
  source: cores and clock from secondary sources; eight channels of DDR4-3200, unchecked
  design: Neoverse N1
  cores: 128
  clock: 3.0 GHz
  memory_bandwidth: 204.8 GB/s

Intel Xeon E5-2697 v3:
  matches: [E5-2697 v3]
  source: secondary sources; four channels of DDR4-2133
  design: Haswell
  cores: 14
  clock: 2.6 GHz
  turbo_clock: 3.6 GHz
  all_core_clock: 3.1 GHz
  vector_clock: 2.9 GHz
  memory_bandwidth: 68 GB/s

# GPUs

NVIDIA A16:
  source: >-
    each of a card's four GPUs; hmc-tech.com/gpu for the lanes and the FP64 rate. It gives 1695 MHz;
    the rated 4.5 TFLOP/s imply this clock
  compute_units: 10
  lanes: 128
  fp64_rate: 1/64
  clock: 1755 MHz
  memory_bandwidth: 200 GB/s

NVIDIA A10:
  source: secondary sources, of which one gives an FP64 rate of 1/32; unchecked
  compute_units: 72
  lanes: 128
  fp64_rate: 1/64
  clock: 1695 MHz
  memory_bandwidth: 600 GB/s

NVIDIA L4:
  source: >-
    hmc-tech.com/gpu for the clock and the FP64 rate. It gives 60 compute units; the rated
    30.3 TFLOP/s imply 58
  compute_units: 58
  lanes: 128
  fp64_rate: 1/64
  clock: 2040 MHz
  memory_bandwidth: 300 GB/s

NVIDIA Orin Nano Super:
  matches: [Orin Nano Super GPU, Jetson Orin Nano Super GPU]
  source: NVIDIA's data sheet, as quoted by brojogopalsapui.com; the FP64 rate is unchecked
  compute_units: 8
  lanes: 128
  fp64_rate: 1/64
  clock: 1020 MHz
  memory_bandwidth: 102 GB/s

NVIDIA H100 SXM:
  matches: [H100 80GB HBM3, H100 SXM5, H100]
  source: what the driver of an H100 80GB HBM3 reports
  compute_units: 132
  lanes: 128
  fp64_rate: 1/2
  clock: 1980 MHz
  memory_bandwidth: 3352 GB/s

NVIDIA GeForce RTX 3060:
  source: secondary sources; the FP64 rate is unchecked
  compute_units: 28
  lanes: 128
  fp64_rate: 1/64
  clock: 1777 MHz
  memory_bandwidth: 360 GB/s

AMD Radeon HD 7970 GHz Edition:
  source: secondary sources; the bandwidth is unchecked
  compute_units: 32
  lanes: 64
  fp64_rate: 1/4
  clock: 1050 MHz
  memory_bandwidth: 288 GB/s
