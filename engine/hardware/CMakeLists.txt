daisyflow_library(hardware
    SOURCES ceilings.cpp discovery.cpp model_names.cpp node_features.cpp partitions.cpp
            pcie_links.cpp source_choice.cpp specifications.cpp this_node.cpp
    USES model)
configure_file(specifications.yaml ${PROJECT_BINARY_DIR}/share/daisyflow/specifications.yaml COPYONLY)
add_subdirectory(devices)
