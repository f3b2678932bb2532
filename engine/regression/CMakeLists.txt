daisyflow_library(regression USES state stats store workflow)
