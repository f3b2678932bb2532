# A nightly regression run: `daisyflow schedule add workflows/nightly.yaml`. See docs/nightly.md.
# Add `partitions` under `parameters`, and your own build and commands.
name: nightly
on:
  schedule:
    - cron: "0 2 * * *"
      timezone: UTC
  pull_request:

# This command runs after a failure or a confirmed regression, with the report on standard input.
notify: |
  if command -v mail >/dev/null; then mail -s "$DAISYFLOW_WORKFLOW: $DAISYFLOW_STATUS" "$USER"; fi

parameters:
  timeout: 10
  threshold: 3%

steps:
  run:
    arithmetic:
      kernel: peak_flops
      warmup: 1
    memory:
      kernel: stream
      with: {op: triad}
      warmup: 1
    compression:
      command: seq 1000000 | gzip -6 >/dev/null
      measurements: 5
      warmup: 1
