daisyflow_library(workflow
    SOURCES benchmark_reader.cpp expansion.cpp figures_reader.cpp inheritance.cpp matrix.cpp
            matrix_reader.cpp range.cpp resources.cpp site_check.cpp starter.cpp
            surroundings_reader.cpp triggers.cpp variables.cpp workflow.cpp
    USES hardware)
