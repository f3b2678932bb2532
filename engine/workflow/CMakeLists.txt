daisyflow_library(workflow
    SOURCES benchmark_reader.cpp case_values.cpp expansion.cpp expectations_reader.cpp
            figures_reader.cpp inheritance.cpp matrix.cpp matrix_reader.cpp measuring_reader.cpp
            pins.cpp range.cpp resources.cpp roofline.cpp run_size.cpp selection.cpp site_check.cpp
            starter.cpp surroundings_reader.cpp triggers.cpp variables.cpp workflow.cpp
    USES hardware)
