# What scripts/release-test.sh runs where Valgrind and PoCL are installed.
steps:
  run:
    counted:
      command: awk 'BEGIN { for (i = 0; i < 100000; i++) sum += i * 0.5 }'
      measurements: 1
      metrics: [flop_dp]
      expect: {flop_dp: {min: 300000}}
    opencl: {kernel: stream, with: {device: "opencl:0", size: 3MiB, iterations: 2}, measurements: 1}
