daisyflow_library(analysis
    SOURCES comparisons.cpp expectations.cpp statistics.cpp
    USES model)
