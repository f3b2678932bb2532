#!/bin/bash
# Runs this build's cluster tests against the Slurm of Debian 13, in a debootstrap root. It needs
# root and a finished scripts/test.sh, and installs nothing but debootstrap outside ROOT.
#
#   newer-slurm-test.sh ROOT [OPTION...]     the options choose tests, as for end_to_end_tests
#
# They run twice: with this build's helper, which is too old for that Slurm and must give way to its
# commands, and with a helper that is compiled in ROOT. HELPERS=old or HELPERS=new runs only one.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
[ $# -ge 1 ] || { sed -n '2,8s/^# \?//p' "$0" >&2; exit 2; }
root=$(realpath -m "$1")
script=$(realpath "$0")
shift
cd "$(dirname "$script")/.."

# The mounts below end with this process.
if [ -z "${HAS_OWN_MOUNTS:-}" ]; then
    HAS_OWN_MOUNTS=1 exec unshare --mount "$script" "$root" "$@"
fi
inside() { chroot "$root" env -C "$PWD" "$@"; }

if [ ! -x "$root/usr/bin/apt-get" ]; then
    command -v debootstrap >/dev/null || apt-get -qq --yes install debootstrap
    debootstrap --variant=minbase trixie "$root"
fi
for folder in /proc /sys /dev "$PWD"; do
    mkdir -p "$root$folder"
    mount --rbind "$folder" "$root$folder"
done
cp /etc/hosts "$root/etc/hosts"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d" # start no daemons
if [ ! -x "$root/usr/sbin/slurmctld" ]; then
    inside scripts/install-packages.sh build
    inside DEBIAN_FRONTEND=noninteractive apt-get -qq --yes --no-install-recommends install \
        slurmctld slurmd slurm-client munge jq procps hostname
fi

# This build's programs get the libraries that Debian 13 has only in other versions.
helper=$PWD/build/libexec/daisyflow/$(uname -m)/daisyflow-slurm
mount -t tmpfs tmpfs "$root/usr/local/lib"
{ ldd build/bin/daisyflow build/tests/end_to_end_tests "${helper%-*}"-* 2>/dev/null || true; } |
    awk '$3 ~ /^\// { print $3 }' | sort -u | while read -r library; do
    [ -e "$root/usr/lib/$(uname -m)-linux-gnu/${library##*/}" ] || cp "$library" "$root/usr/local/lib"
done
inside ldconfig -C /usr/local/lib/cache
mount --bind "$root/usr/local/lib/cache" "$root/etc/ld.so.cache"

[ $# -ge 1 ] || set -- --source-file='*/slurm_test.cpp,*/cluster_faults_test.cpp,*/validate_test.cpp'
for age in ${HELPERS:-old new}; do
    expected=commands
    if [ "$age" = new ]; then
        expected=libslurm
        built=/var/tmp/daisyflow-$(cksum <<<"$PWD" | cut -d' ' -f1)
        inside cmake -S . -B "$built" -G Ninja --log-level=WARNING -DDAISYFLOW_{CUDA,OPENCL,TESTS}=OFF
        inside ninja -C "$built" daisyflow-slurm
        mount --bind "$root$built/${helper#"$PWD/build/"}" "$root$helper"
    fi
    # shellcheck disable=SC2016 # the inner shell expands these
    inside bash -ec 'export DAISYFLOW_HOME=$(mktemp -d)
        trap "scripts/dev-cluster.sh down $DAISYFLOW_HOME/cluster; rm -rf $DAISYFLOW_HOME" EXIT
        scripts/dev-cluster.sh up "$DAISYFLOW_HOME/cluster" >/dev/null
        export SLURM_CONF=$DAISYFLOW_HOME/cluster/slurm.conf
        sinfo --version
        build/bin/daisyflow doctor --json | jq -ec --arg way "$0" ".slurm | ., .through == \$way"
    ' "$expected"
    # 77 says that no test failed, and that some were skipped for lack of MPICH or slurmdbd.
    inside build/tests/end_to_end_tests "$@" || [ $? = 77 ]
done
