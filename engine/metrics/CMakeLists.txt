daisyflow_library(metrics USES hardware stats
    PRIVATE Boost::headers nlohmann_json::nlohmann_json utfcpp ${CMAKE_DL_LIBS})
string(JOIN : folders ${DAISYFLOW_CUPTI_FOLDERS})
target_compile_definitions(metrics PRIVATE DAISYFLOW_CUPTI_FOLDERS="${folders}")
