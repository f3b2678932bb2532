file(READ html/page.css style_sheet)
file(READ html/page.js script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/page.css html/page.js)
configure_file(html/assets.cpp.in html/assets.cpp @ONLY)

daisyflow_library(table SOURCES table.cpp USES base)
daisyflow_library(report
    SOURCES catalogues.cpp checkup.cpp csv.cpp devices_json.cpp devices_text.cpp figure_ranges.cpp
            findings.cpp forecast.cpp formats.cpp json.cpp json_nodes.cpp junit.cpp markdown.cpp
            nodes.cpp notes.cpp runs.cpp schedules.cpp site.cpp text.cpp text_details.cpp trends.cpp
            gap_warnings.cpp
            html/attention.cpp html/bars.cpp html/cases.cpp html/features.cpp html/history.cpp
            html/markup.cpp html/nodes.cpp html/page.cpp html/plot.cpp html/profiles.cpp
            html/roofline.cpp html/selection.cpp html/sweeps.cpp
            ${CMAKE_CURRENT_BINARY_DIR}/html/assets.cpp
    USES metrics table
    PRIVATE store workflow nlohmann_json::nlohmann_json)
