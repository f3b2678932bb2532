# Measures this machine's arithmetic, memory and first-level cache, and times one command.
name: quickstart
steps:
  run:
    flops:
      kernel: peak_flops
      with: {precision: $precision}
      matrix: {precision: [dp, sp]}
      measurements: 5
    memory:
      kernel: stream
      with: {op: $op}
      matrix: {op: [copy, triad]}
      measurements: 5
    first-level-cache:
      kernel: load_throughput
      measurements: 5
    sort:
      command: seq "$n" | sort --reverse | tail -n 1
      matrix: {n: [10000, 100000]}
      expect: {output: '^1$'}
