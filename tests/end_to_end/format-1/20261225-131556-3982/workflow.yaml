parameters: {partitions: zinnia, matrix: {cc: gcc}, slurm: {account: perf}}
steps:
  build: echo built
  run:
    solve:
      matrix: {t: [1, 2]}
      baseline: {t: 1}
      measurements: 2
      extract: {rate: {regex: '\d+', unit: GB/s}}
      primary: rate
      metrics: flops_dp
      variants:
        good: {command: echo $((t * 3)), tags: {device: cpu}, expect: {rate: {min: 1 GB/s}}}
    fails: {command: echo wrong; exit 3}
    stopped: {command: scancel $SLURM_JOB_ID; sleep 9}
    model: {model: a.onnx}
