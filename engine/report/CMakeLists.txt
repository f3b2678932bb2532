daisyflow_library(report
    SOURCES forecast.cpp formats.cpp json.cpp table.cpp text.cpp
    USES analysis hardware
    PRIVATE nlohmann_json::nlohmann_json)
