daisyflow_library(hardware USES model process PRIVATE nlohmann_json::nlohmann_json)
