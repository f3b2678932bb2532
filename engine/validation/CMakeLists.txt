daisyflow_library(validation USES dispatch state stats workflow)
