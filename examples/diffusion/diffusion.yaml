# Strong and weak scaling of an MPI and OpenMP solver, with two compilers, on up to two nodes.
parameters:
  matrix: {cc: [gcc, clang]}
  env: {MPICH_CC: $cc, OMPI_CC: $cc}  # the compiler behind mpicc
  inherit_env: ['UCX_*', 'FI_*']      # your settings for MPI's network
steps:
  build: mpicc -O3 -fopenmp diffusion.c -o diffusion -lm
  run:
    smoke:  # a small plate that does not divide evenly, across both nodes
      command: mpiexec -n 3 ./diffusion 50 50 10
      slurm: {nodes: 2, tasks: 3}
      threads: 1
      measurements: 1
      extract: {error: 'error: (\S+)'}
      expect: {error: {max: 1e-12}}
    scaling:
      needs: [smoke]
      matrix: {ranks: [1, 2, 4], threads: [2], n: [4000], steps: [200]}
      slurm: {tasks: $ranks, tasks_per_node: 2}
      threads: $threads
      # Each rank needs cores of its own. This line is for MPICH. For Open MPI write
      # `mpiexec --map-by slot:PE=$threads`, and for Slurm's own launcher `srun --cpu-bind=cores`.
      env: {launch: 'mpiexec -bind-to core:$threads'}
      skip_if: |
        cores=$(lscpu -p=core | sort -u | grep -c '^[0-9]')
        [ $DAISYFLOW_PARTITION = local ] && ((ranks * threads > cores)) && echo too few cores
      measurements: 3
      extract: {solve: {regex: 'solve: (\S+)', unit: s}, error: 'error: (\S+)'}
      expect: {error: {max: 1e-12}}
      primary: speed
      baseline: {ranks: 1}
      variants:
        strong:
          command: $launch -n $ranks ./diffusion $n $n $steps
          derive: {speed: {formula: n * n * steps / solve / 1e6, unit: MLUPS}}
        weak:
          scaling: weak
          command: $launch -n $ranks ./diffusion $n $((n * ranks)) $steps
          derive: {speed: {formula: n * n * ranks * steps / solve / 1e6, unit: MLUPS}}
