daisyflow_library(base USES fmt::fmt Threads::Threads PRIVATE PkgConfig::re2 utfcpp)
set_source_files_properties(installation_paths.cpp PROPERTIES
    COMPILE_DEFINITIONS DAISYFLOW_ARCHITECTURE="${CMAKE_SYSTEM_PROCESSOR}")
# Only the programs that match patterns are to need RE2.
set_source_files_properties(regex_and_glob.cpp credential_detection.cpp credential_redactor.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
