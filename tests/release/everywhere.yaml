# What scripts/release-test.sh runs on each system: eight cases that are quick even under qemu.
steps:
  build: echo size 42 >built
  run:
    reads:
      command: cat built
      measurements: 2
      extract: {size: {regex: 'size (\d+)', unit: B}}
      expect: {size: {min: 42 B, max: 42 B}}
    peak:
      kernel: peak_flops
      matrix: {precision: [dp, sp]}
      with: {precision: $precision, threads: 1, iterations: 1000}
      measurements: 1
    stream:
      kernel: stream
      matrix: {op: [copy, triad]}
      with: {op: $op, size: 1536KiB, iterations: 2}
      measurements: 1
    loads:
      kernel: load_throughput
      with: {size: 64KiB, threads: 1, iterations: 2}
      measurements: 1
    latency: {kernel: memory_latency, with: {size: 64KiB, iterations: 2}, measurements: 1}
    inventory: {kernel: inventory}
