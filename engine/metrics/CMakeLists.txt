daisyflow_library(metrics
    SOURCES analytic.cpp collection.cpp demand.cpp diagnosis.cpp likwid/formula.cpp
            likwid/groups.cpp likwid/likwid.cpp likwid/markers.cpp likwid/table.cpp meter.cpp
            output.cpp perf.cpp rapl.cpp region_channel.cpp sources.cpp thermal.cpp
    USES analysis hardware
    PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_subdirectory(counted)
add_subdirectory(cuda)
