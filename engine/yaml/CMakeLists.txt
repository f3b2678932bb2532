daisyflow_library(yaml USES base PRIVATE PkgConfig::yaml)
