daisyflow_library(store
    SOURCES batch_check.cpp encoding.cpp git.cpp history.cpp home.cpp records.cpp run_directory.cpp
            schedule_directory.cpp sources.cpp terms.cpp branch_clone.cpp
    USES model
    PRIVATE nlohmann_json::nlohmann_json)
