daisyflow_library(model
    SOURCES kernel_catalogue.cpp metric_keys.cpp report.cpp source_catalogue.cpp unit_conversion.cpp
    USES base)
