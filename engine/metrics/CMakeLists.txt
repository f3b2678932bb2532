daisyflow_library(metrics
    SOURCES analytic.cpp collection.cpp demand.cpp diagnosis.cpp likwid/formula.cpp
            likwid/groups.cpp likwid/likwid.cpp likwid/markers.cpp likwid/table.cpp meter.cpp
            output.cpp perf.cpp rapl.cpp region_channel.cpp sources.cpp thermal.cpp
            output/capture.cpp output/json_values.cpp output/printed_duration.cpp
            output/printed_number.cpp output/printed_text.cpp output/printed_unit.cpp
            output/quantity.cpp
    USES analysis hardware
    PRIVATE nlohmann_json::nlohmann_json utfcpp ${CMAKE_DL_LIBS})
add_subdirectory(counted)
add_subdirectory(cuda)
