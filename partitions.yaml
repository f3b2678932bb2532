# This file describes the daisyfield cluster. For your own, draft one with
# `daisyflow partitions --discover`. docs/slurm.md describes the keys.
format: 1
cluster: daisyfield

x-metrics: &metrics
  - runtime
  - flop_dp
  - flop_sp
  - flops_dp
  - flops_sp
  - memory_volume
  - memory_bandwidth
  - operational_intensity_dp
  - operational_intensity_sp

partitions:
  bellis4:
    architecture: aarch64
    cpu: Cortex-A72 (Raspberry Pi 4)
    cores: 4
    accelerators: [Coral Edge TPU]
    metrics: *metrics

  bellis5:
    architecture: aarch64
    cpu: Cortex-A76 (Raspberry Pi 5)
    cores: 4
    accelerators:
      - {model: Hailo-8L, state: bring-up}
    metrics: *metrics

  tansy:
    architecture: aarch64
    cpu: Cortex-A78 (Jetson Orin Nano Super)
    cores: 6
    accelerators: [NVIDIA Orin Nano Super]
    metrics: *metrics

  zinnia:
    architecture: x86_64
    cpu: AMD EPYC 9554
    cores: 64
    accelerators:
      - NVIDIA A16
      - Tenstorrent Wormhole n150
      - {model: Axelera Metis, state: bring-up}
    metrics: *metrics

  chamomile:
    architecture: x86_64
    cpu: Intel Xeon Silver 4516Y+
    cores: 24
    accelerators:
      - NVIDIA A10
      - Tenstorrent Wormhole n150
      - {model: Axelera Metis, state: bring-up}
    metrics: *metrics

  aster:
    state: planned
    architecture: aarch64
    cpu: Ampere Altra Max M128-30
    cores: 128
    accelerators: [NVIDIA L4, Tenstorrent Wormhole n150, Axelera Metis]
