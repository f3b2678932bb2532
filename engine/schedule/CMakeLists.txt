daisyflow_library(schedule USES submit)
