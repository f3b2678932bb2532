# The toolchain of a release. DAISYFLOW_RELEASE is CACHE/ARCHITECTURE, as dependencies.sh fills it.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES DAISYFLOW_RELEASE)
cmake_path(GET DAISYFLOW_RELEASE FILENAME architecture)
cmake_path(GET DAISYFLOW_RELEASE PARENT_PATH cache)
if(NOT architecture STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(CMAKE_SYSTEM_NAME Linux)
    set(CMAKE_SYSTEM_PROCESSOR ${architecture})
endif()

set(tools ${cache}/toolchain/bin/${architecture}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${tools}-gcc)
set(CMAKE_CXX_COMPILER ${tools}-g++)
set(CMAKE_CUDA_COMPILER ${DAISYFLOW_RELEASE}/cuda/bin/nvcc)
set(CMAKE_CUDA_HOST_COMPILER ${tools}-g++)

# Nothing may come from the host.
set(debian ${cache}/debian/root/usr)
file(GLOB libraries ${DAISYFLOW_RELEASE}/*)
set(CMAKE_FIND_ROOT_PATH ${libraries} ${debian}
    ${cache}/toolchain/${architecture}-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
file(GLOB descriptions ${DAISYFLOW_RELEASE}/*/lib/pkgconfig)
string(JOIN : descriptions ${descriptions})
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR} ${descriptions})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES
    ${debian}/include ${DAISYFLOW_RELEASE}/capstone/include ${DAISYFLOW_RELEASE}/zydis/include)
file(GLOB Boost_DIR ${debian}/lib/*/cmake/Boost-*)
set(SLURM_LIBRARY ${debian}/lib/${architecture}-linux-gnu/libslurm.so.38)
set(OpenCL_LIBRARY "loaded at run time")

# With glibc 2.28 the C++ library takes no locks unless libpthread is loaded. The C++ library stays
# hidden from drivers, which bring their own. Debian's libslurm needs a later glibc than this one.
string(JOIN " " CMAKE_EXE_LINKER_FLAGS_INIT -static-libstdc++ -static-libgcc
       -Wl,--push-state,--no-as-needed,-lpthread,--pop-state
       -Wl,--exclude-libs,ALL -Wl,--allow-shlib-undefined)
# A RUNPATH, unlike an RPATH, lets LD_LIBRARY_PATH choose the CUPTI.
set(CMAKE_MODULE_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT} -Wl,--enable-new-dtags")
