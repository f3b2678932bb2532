daisyflow_library(worker USES cpu_topology metrics dispatch)
