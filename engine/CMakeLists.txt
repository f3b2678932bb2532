# Each folder may use those above it, never one below; scripts/lint.sh checks the includes.
add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(hardware)
