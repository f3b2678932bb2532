daisyflow_library(run USES report site)
