daisyflow_library(stats USES model PRIVATE Boost::headers)
