# How the project's libraries and programs are declared.

string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
          -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(DAISYFLOW_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>
                        $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

# A program then needs only the libraries that it calls: a compute node needs no yaml-cpp.
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

# Most of a file's compile time goes into the headers that all files share, so the engine's files are
# compiled in batches. Names in unnamed namespaces must therefore differ within a target.
option(DAISYFLOW_UNITY "Compile the engine's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The files below the current folder that match one of the patterns and not the regular expression.
function(daisyflow_sources variable patterns excluded)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
    if(excluded)
        list(FILTER files EXCLUDE REGEX "${excluded}")
    endif()
    if(NOT files)
        message(FATAL_ERROR "No file matches ${patterns}")
    endif()
    set(${variable} ${files} PARENT_SCOPE)
endfunction()

# daisyflow_library(NAME [SOURCES pattern...] [EXCLUDE regex] [USES target...] [PRIVATE target...])
# By default its sources are all below the current folder.
function(daisyflow_library name)
    cmake_parse_arguments(arg "" "EXCLUDE" "SOURCES;USES;PRIVATE" ${ARGN})
    if(NOT arg_SOURCES)
        set(arg_SOURCES *.cpp)
    endif()
    daisyflow_sources(sources "${arg_SOURCES}" "${arg_EXCLUDE}")
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/engine ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# A program that daisyflow starts, placed where base/installation_paths.h looks for it. By default
# its sources are those in the folder of its name.
function(daisyflow_helper role)
    cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
    if(NOT arg_SOURCES)
        set(arg_SOURCES ${role}/*.cpp)
    endif()
    daisyflow_sources(sources "${arg_SOURCES}" "")
    add_executable(daisyflow-${role} ${sources})
    target_include_directories(daisyflow-${role} PRIVATE ${PROJECT_SOURCE_DIR}/engine)
    target_link_libraries(daisyflow-${role} PRIVATE ${arg_USES})
    set_target_properties(daisyflow-${role} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                          ${PROJECT_BINARY_DIR}/libexec/daisyflow/${CMAKE_SYSTEM_PROCESSOR})
endfunction()
