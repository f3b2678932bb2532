daisyflow_library(workflow USES site)
