daisyflow_library(state USES model)
