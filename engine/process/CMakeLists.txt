daisyflow_library(process USES base)
