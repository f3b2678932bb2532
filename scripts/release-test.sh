#!/bin/bash
# release-test.sh [TARBALL]: tries what release.sh made, unpacked in a path with a space: on this
# Debian 12, on Debian 11 and 13, on glibc 2.28 alone, under qemu, and on a mixed test cluster.
# It needs root and Linux 6.7. Its mounts and its handler for Arm programs are in a namespace of
# their own. The systems stay in release.sh's cache.
set -euo pipefail
script=$(realpath "$0")
project=${script%/scripts/*}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/daisyflow-release
systems=$cache/systems
PATH=$PATH:/usr/sbin:/sbin
umask 022

fail() { echo "release-test.sh: $*" >&2; exit 1; }

# unpack FOLDER PACKAGE...
unpack() (
    cd "$(mktemp -d "$work/packages.XXXXXX")"
    apt-get -qq -c "$cache/debian/apt/apt.conf" download "${@:2}"
    for package in ./*.deb; do dpkg-deb --extract "$package" "$1"; done
)

# The only libraries are those of glibc 2.28, so the shell and the tools are static.
make_bare_system() {
    local root=$1 architecture=$2 debian=$3 tool
    unpack "$root" {bash,busybox}-static:"$debian"
    mkdir -p "$root"/{dev,etc,lib,proc,sys,usr/bin}
    cp -a "$cache/toolchain/$architecture-conda-linux-gnu/sysroot/lib64/" "$root/lib64"
    find "$root/lib64/" -mindepth 1 -maxdepth 1 ! -name 'ld-*' ! -name 'lib*-2.28.so' \
        ! -name 'lib*.so.[0-9]' -exec rm -r {} +
    rm -f "$root"/lib64/lib{gcc,stdc}*
    cp -L "$root"/lib64/ld-linux-* "$root/lib"
    ln -s bash-static "$root/bin/bash"
    for tool in sh cat cp env mkdir readlink rm sleep uname; do
        ln -s busybox "$root/bin/$tool"
    done
}

make_debian() {
    debootstrap --variant=minbase "$2" "$1" \
        "$(awk 'NR == 1 { print $2 }' "$cache/debian/apt/sources.list")" >/dev/null
}

make_libslurm() {
    unpack "$1" {libc6,libgcc-s1,libmunge2,libslurm38,slurm-wlm-basic-plugins}:arm64
}

# system NAME FUNCTION ARGUMENT...
system() {
    [ ! -d "$systems/$1" ] || return 0
    rm -rf "$systems/$1.draft"
    mkdir -p "$systems/$1.draft"
    "$2" "$systems/$1.draft" "${@:3}"
    mv "$systems/$1.draft" "$systems/$1"
}

if [ "${1:-}" != --in-namespace ]; then
    [ "$UID" = 0 ] || fail "this needs root, for debootstrap and chroot"
    tarballs=("$project"/packages/daisyflow-*-linux.tar.gz)
    tarball=$(realpath -e "${1:-${tarballs[-1]}}") || fail "run scripts/release.sh first"
    "$project/scripts/install-packages.sh" release test
    "$project/packaging/release/dependencies.sh" "$cache"
    work=$(mktemp -d /tmp/daisyflow-release.XXXXXX)
    chmod 755 "$work"
    unshare --user --mount sleep infinity &
    namespace=$!
    trap 'kill $namespace; rm -rf "$work"' EXIT

    system qemu unpack qemu-user-static
    system libslurm-aarch64 make_libslurm
    system glibc-2.28-x86_64 make_bare_system x86_64 amd64
    system glibc-2.28-aarch64 make_bare_system aarch64 arm64
    system debian-11 make_debian bullseye
    system debian-13 make_debian trixie
    # As in an upgrade, the site's own file is there already.
    mkdir -p "$work/new place/share/daisyflow"
    echo 'partitions: {ours: {}, bellis5: {architecture: aarch64}, zinnia: {}}' \
        >"$work/new place/share/daisyflow/partitions.yaml"
    tar -xf "$tarball" -C "$work/new place" --strip-components 1

    until [ "$(cat /proc/$namespace/comm)" = sleep ]; do sleep 0.01; done
    for map in uid_map gid_map; do echo 0 0 65536 >"/proc/$namespace/$map"; done
    nsenter --target $namespace --user --mount "$script" --in-namespace "$work"
    exit
fi

work=$2
prefix="$work/new place"
daisyflow=$prefix/bin/daisyflow
workflow=$project/tests/release/everywhere.yaml
qemu=$systems/qemu/usr/bin/qemu-aarch64-static
arm=$systems/glibc-2.28-aarch64
failed=0
passed=0

# check TITLE JQ_TEST COMMAND...: the command must succeed, and print JSON that passes the test.
check() {
    if "${@:3}" >"$work/out" 2>"$work/errors" && jq -e "$2" "$work/out" >/dev/null; then
        echo "passed: $1"
        passed=$((passed + 1))
    else
        echo "FAILED: $1"
        tail -n 20 "$work/errors"
        jq -c '.cases[]? | select(.status != "passed") | {id, status, reason}' "$work/out" || true
        failed=$((failed + 1))
    fi
}

# ran_as PARTITION ARCHITECTURE: the test that every case passed there, with the right programs.
ran_as() {
    echo "([.cases[] | select(.partition == \"$1\")] | length == 8 and all(.status == \"passed\")
        and ([.[].circumstances.isa // empty | . == \"neon\"] | unique == [\"$2\" == \"aarch64\"]))"
}

# emulate_with INTERPRETER [FLAGS]
emulate_with() {
    [ ! -e "$work/handlers/aarch64" ] || echo -1 >"$work/handlers/aarch64"
    printf ':aarch64:M:18:\\xb7\\x00::%s:%s\n' "$1" "${2:-}" >"$work/handlers/register"
}

# as_user ROOT COMMAND: runs it in that system as nobody, in a home folder that starts empty.
as_user() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec '
        if [ "$1" != / ]; then
            for folder in /dev /proc /sys "$2"; do mount --mkdir --rbind "$folder" "$1$folder"; done
        fi
        exec env -i HOME="$2/home" PATH="$2/new place/bin:/usr/bin:/bin" \
            DAISYFLOW_LOCK_FILE="$2/home/lock" \
            /usr/sbin/chroot --userspec=65534:65534 "$1" /bin/bash -c "$3"' - "$1" "$work" "$2"
}

try_system() {
    local title=$1 root=$2 architecture=$3
    rm -rf "${work:?}/home"
    install -d -o 65534 "$work/home"
    cp "$workflow" "$work/home/bench.yaml"
    check "$title runs commands and kernels" "$(ran_as local "$architecture")" \
        as_user "$root" "cd && daisyflow submit --local --json bench.yaml"
    check "$title works without CUDA" '.absent | has("cuda")' \
        as_user "$root" "daisyflow devices --json"
    [ "$root" = / ] || rmdir "$root$work"
}

mount --mkdir -t binfmt_misc none "$work/handlers" ||
    fail "this kernel has no binfmt_misc for each namespace; use Linux 6.7 or later"
emulate_with "$qemu" F
check "unpacking keeps the site's partitions.yaml" '.partitions[0].name == "ours"' \
    as_user / "daisyflow partitions --json"
try_system "Debian 12" / x86_64
cp "$project/tests/release/optional.yaml" "$work/home"
check "Debian 12 counts FLOPs and runs OpenCL" '.counts.passed == 2' \
    as_user / "cd && daisyflow submit --local --json optional.yaml"
try_system "Debian 11" "$systems/debian-11" x86_64
try_system "Debian 13" "$systems/debian-13" x86_64
try_system "glibc 2.28 on x86-64" "$systems/glibc-2.28-x86_64" x86_64
try_system "glibc 2.28 on AArch64" "$arm" aarch64

# On bellis5, uname is the Arm one, so jobs there start the Arm programs. Slurm stays the host's.
mkdir "$work"/{arm,project}
ln -s "$arm/bin/busybox" "$work/arm/uname"
cat >"$work/qemu" <<END
#!/bin/bash -p
echo "\${SLURM_JOB_PARTITION:-client}:\${1##*/}" >>$work/emulated
exec $qemu -cpu cortex-a76 -L $work/libraries "\$@"
END
cat >"$work/prolog" <<END
#!/bin/sh
[ \$SLURM_JOB_PARTITION != bellis5 ] || echo export PATH=$work/arm:/usr/bin:/bin
END
chmod +x "$work"/{qemu,prolog}
emulate_with "$work/qemu"
trap '"$project/scripts/dev-cluster.sh" down "$work/cluster"' EXIT
EXTRA_CONF=TaskProlog=$work/prolog "$project/scripts/dev-cluster.sh" up "$work/cluster" >/dev/null
export SLURM_CONF=$work/cluster/slurm.conf DAISYFLOW_HOME=$work/runs
export DAISYFLOW_LOCK_FILE=$work/lock
cd "$work/project"
cp "$workflow" bench.yaml

# No client is left, so only a keeper can submit the cases after the build.
leave_to_keepers() {
    "$daisyflow" submit --detach --partition bellis5 bench.yaml >&2
    timeout 300 bash -c 'while squeue -h | grep -q .; do sleep 1; done'
    "$daisyflow" report --json && grep -qx bellis5:daisyflow-keeper "$work/emulated"
}
from_arm() {
    "$arm/bin/bash" -p "$daisyflow" "$@" && grep -qx client:daisyflow "$work/emulated"
}

submit=(submit --json --deadline 5 --partition "bellis5,zinnia" bench.yaml)
on_both="$(ran_as bellis5 aarch64) and $(ran_as zinnia x86_64)"
# With glibc 2.28 alone, the Arm programs cannot load libslurm and use the host's sbatch.
for libraries in libslurm-aarch64 glibc-2.28-aarch64; do
    ln -sfn "$systems/$libraries" "$work/libraries"
    : >"$work/emulated"
    check "$libraries: a submit from x86-64 runs on both" "$on_both" "$daisyflow" "${submit[@]}"
    check "$libraries: a submit from AArch64 runs on both" "$on_both" from_arm "${submit[@]}"
    check "$libraries: keepers on AArch64 finish a run" "$(ran_as bellis5 aarch64)" leave_to_keepers
done

echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
