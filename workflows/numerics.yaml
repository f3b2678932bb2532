# Compares how the partitions' matrix units round. A partition without one is skipped.
# Where Slurm hides the GPUs that a job has not asked for, add `slurm: {gpus: 1}` to the parameters.
# To notice a change, list the expected features under `expect`. See docs/numerics.md.
name: numerics
parameters:
  partitions: [zinnia, chamomile, tansy]
steps:
  run:
    numerics:
      kernel: numerics
