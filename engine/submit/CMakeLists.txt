daisyflow_library(submit USES metrics run)
