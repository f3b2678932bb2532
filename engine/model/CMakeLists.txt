daisyflow_library(model USES base)
