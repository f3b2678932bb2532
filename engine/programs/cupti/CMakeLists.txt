if(NOT DAISYFLOW_HAS_CUDA)
    return()
endif()
if(NOT TARGET CUDA::cupti OR NOT EXISTS ${CUDAToolkit_CUPTI_INCLUDE_DIR}/cupti_range_profiler.h)
    message(WARNING "No CUPTI with the range profiler (CUDA 12.6 Update 2): no GPU counters")
    return()
endif()

daisyflow_helper(cupti SOURCES *_main.cpp USES ${CMAKE_DL_LIBS})
get_target_property(helpers daisyflow-cupti RUNTIME_OUTPUT_DIRECTORY)

file(GLOB sources CONFIGURE_DEPENDS injected/*.cpp)
add_library(cupti_injection MODULE ${sources})
target_include_directories(cupti_injection PRIVATE ${PROJECT_SOURCE_DIR}/engine)
target_link_libraries(cupti_injection PRIVATE CUDA::cupti CUDA::cuda_driver ${CMAKE_DL_LIBS})
# It goes into programs that bring an older libstdc++, or none, and that have no sanitizer.
target_compile_options(cupti_injection PRIVATE -fno-sanitize=all)
target_link_options(cupti_injection PRIVATE -fno-sanitize=all -static-libstdc++
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/injected/exports.map)
set_target_properties(cupti_injection PROPERTIES UNITY_BUILD OFF
    PREFIX "" OUTPUT_NAME daisyflow-cupti LIBRARY_OUTPUT_DIRECTORY ${helpers}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;${DAISYFLOW_CUPTI_FOLDERS}")
add_dependencies(daisyflow-cupti cupti_injection)
