daisyflow_library(store USES model process PRIVATE nlohmann_json::nlohmann_json)
