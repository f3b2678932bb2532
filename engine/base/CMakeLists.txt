daisyflow_library(base
    SOURCES child.cpp credentials.cpp cron.cpp descriptor.cpp diagnostics.cpp drains.cpp
            encoding.cpp environment.cpp error.cpp files.cpp hostlist.cpp installation.cpp
            pattern.cpp process.cpp process_table.cpp redactor.cpp signals.cpp spreadsheet.cpp
            suggestion.cpp text.cpp time.cpp units.cpp yaml.cpp yaml_reader.cpp yaml_source.cpp
            csv_rows.cpp decimal_mark.cpp
    USES fmt::fmt Threads::Threads
    PRIVATE PkgConfig::yaml PkgConfig::re2 utfcpp)
set_source_files_properties(installation.cpp PROPERTIES
    COMPILE_DEFINITIONS DAISYFLOW_ARCHITECTURE="${CMAKE_SYSTEM_PROCESSOR}")
