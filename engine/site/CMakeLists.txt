daisyflow_library(site USES hardware yaml)
configure_file(specifications.yaml ${PROJECT_BINARY_DIR}/share/daisyflow/specifications.yaml COPYONLY)
