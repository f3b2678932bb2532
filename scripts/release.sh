#!/bin/bash
# Makes packages/daisyflow-VERSION-linux.tar.gz, with the programs of x86-64 and AArch64, which need
# only glibc 2.28. It runs on x86-64 Debian 12. What it fetches, and the libraries that it builds,
# stay in ~/.cache/daisyflow-release. CMAKE_BUILD_PARALLEL_LEVEL limits the compilers at work.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

fail() { echo "release.sh: $*" >&2; exit 1; }

cache=${XDG_CACHE_HOME:-$HOME/.cache}/daisyflow-release
name=daisyflow-$(sed -n 's/^project(daisyflow VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)-linux
prefix=$PWD/build-release/$name

build() {
    local folder=build-release/$1
    packaging/release/dependencies.sh "$cache" "$1"
    # A build folder would remember the settings of an earlier toolchain.
    cmake --fresh -S . -B "$folder" -G Ninja --log-level=NOTICE \
        --toolchain "$PWD/packaging/release/toolchain.cmake" -DDAISYFLOW_RELEASE="$cache/$1" \
        -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache
    cmake --build "$folder"
    cmake --install "$folder" --strip --prefix "$prefix" >/dev/null
}

copy_licences() {
    local to=$prefix/share/doc/daisyflow/licences file package
    mkdir -p "$to"
    for file in "$cache"/debian/{*/debian,root/usr/share/doc/*}/copyright; do
        package=${file%/copyright}
        package=${package%/debian}
        cp "$file" "$to/${package##*/}"
    done
    # Debian's files refer to these.
    cp /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3} "$to"
    cp "$cache/toolchain/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" "$to/gcc"
    cat "$cache"/toolchain/x86_64-*/sysroot/usr/share/licenses/glibc/{COPYING.LIB,LICENSES} \
        >"$to/glibc"
    cp "$cache"/x86_64/cuda/packages/nvidia_cuda_runtime*/licenses/License.txt "$to/cuda-runtime"
    cut -d ' ' -f 2- "$cache"/{toolchain,debian,x86_64/cuda}/.made-by | tr ' ' '\n' | sort -u \
        >"$to/versions"
}

[ "$(uname -m)" = x86_64 ] || fail "the compilers run only on x86-64; make the release there"
[[ $cache != *[[:space:]]* ]] ||
    fail "the compilers cannot work in '$cache'; set XDG_CACHE_HOME to a folder without a space"
command -v micromamba >/dev/null ||
    fail "there is no micromamba, which fetches the compilers. It is one program that needs no" \
        "root: get it as the Mamba project's manual says, or with 'conda install micromamba'," \
        "and put it in the PATH"
scripts/install-packages.sh release

# A loaded module or conda environment must not reach the release.
unset CPATH {C,CPLUS}_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH {C,CPP,CXX,CUDA,LD}FLAGS CUDAARCHS \
    CUDAHOSTCXX CUDA_PATH CUDAToolkit_ROOT CMAKE_{PREFIX_PATH,BUILD_TYPE} DESTDIR
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# These let ccache serve a checkout in another folder.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

packaging/release/dependencies.sh "$cache"
rm -rf "$prefix" "packages/$name.tar.gz"
build x86_64 >&2
build aarch64 >&2
copy_licences
packaging/release/check-programs.sh "$prefix" || fail "so there is no tarball"

mkdir -p packages
tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
    --file "build-release/$name.tar.gz" --directory build-release "$name"
mv "build-release/$name.tar.gz" packages
echo "packages/$name.tar.gz"
