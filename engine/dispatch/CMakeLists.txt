daisyflow_library(dispatch
    SOURCES job_script.cpp limits.cpp local.cpp slurm.cpp slurm_protocol.cpp
    USES store
    PRIVATE nlohmann_json::nlohmann_json)

# Debian has no pkg-config file for libslurm. CMAKE_PREFIX_PATH finds one in another place, and so
# does having its sbatch in the PATH.
find_program(SBATCH sbatch)
if(SBATCH)
    file(REAL_PATH ${SBATCH} slurm_prefix)
    cmake_path(GET slurm_prefix PARENT_PATH slurm_prefix)
    cmake_path(GET slurm_prefix PARENT_PATH slurm_prefix)
endif()
find_path(SLURM_INCLUDE_DIR slurm/slurm.h HINTS ${slurm_prefix}/include)
find_library(SLURM_LIBRARY slurm HINTS ${slurm_prefix}/lib ${slurm_prefix}/lib64)
if(DAISYFLOW_SLURM AND SLURM_INCLUDE_DIR AND SLURM_LIBRARY)
    daisyflow_helper(slurm
        SOURCES libslurm/cluster.cpp libslurm/jobs.cpp libslurm/main.cpp libslurm/submit.cpp
        USES dispatch ${SLURM_LIBRARY} ${CMAKE_DL_LIBS})
    target_include_directories(daisyflow-slurm SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
else()
    message(STATUS "Building without libslurm: workflows will run only locally")
endif()
