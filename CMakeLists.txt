cmake_minimum_required(VERSION 3.25)
project(daisyflow VERSION 0.1.0 LANGUAGES CXX)

option(DAISYFLOW_TESTS "Build the tests" OFF)
option(DAISYFLOW_WERROR "Treat compiler warnings as errors" OFF)
option(DAISYFLOW_SLURM "Build the Slurm helper if libslurm is found" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/targets.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.5)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

add_subdirectory(kernels/cpu)
add_subdirectory(engine)
configure_file(partitions.yaml share/daisyflow/partitions.yaml COPYONLY)

if(DAISYFLOW_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
