daisyflow_library(dispatch USES store PRIVATE nlohmann_json::nlohmann_json)
