daisyflow_library(numerics EXCLUDE "_matrix_unit.cpp|node_analysis"
    PRIVATE fmt::fmt)
# Optimised in every kind of build, as a search evaluates millions of models. Uncontracted, so
# that a seed gives the same inner products on every processor.
target_compile_options(numerics PRIVATE -O2 -ffp-contract=off)

daisyflow_library(numerics_hardware SOURCES cpu_matrix_unit.cpp cuda_matrix_unit.cpp node_analysis.cpp
    USES numerics PRIVATE fmt::fmt)

if(DAISYFLOW_HAS_CUDA)
    daisyflow_library(numerics_cuda SOURCES cuda/tensor_core_launch.cu cuda/mma.cu cuda/wmma.cu
        USES numerics cuda_driver)
    daisyflow_library(numerics_wgmma SOURCES cuda/wgmma.cu USES numerics CUDA::cudart_static)
    set_target_properties(numerics_wgmma PROPERTIES CUDA_ARCHITECTURES 90a-real)
    target_link_libraries(numerics_hardware PRIVATE numerics_cuda numerics_wgmma)
    target_compile_definitions(numerics_hardware PRIVATE DAISYFLOW_HAS_CUDA)
endif()
