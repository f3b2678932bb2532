daisyflow_library(store
    SOURCES encoding.cpp home.cpp records.cpp run_directory.cpp sources.cpp terms.cpp
    USES model
    PRIVATE nlohmann_json::nlohmann_json)
