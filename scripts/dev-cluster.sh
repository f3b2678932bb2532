#!/bin/bash
# A throw-away, real Slurm with daisyfield's six partitions. It lives in one folder, listens on
# loopback only, and never touches a Slurm that the host already has.
#
#   dev-cluster.sh up [DIR]                 prints the line that points Slurm's clients at it
#   dev-cluster.sh down [DIR]
#   dev-cluster.sh stop DIR WHAT [SIGNAL]   WHAT is ctld, munged or a node; for trying out faults
#   dev-cluster.sh start DIR WHAT
#
# For "up", EXTRA_CONF holds lines to add to slurm.conf, where the last value of a key wins.
# ACCOUNTING=1 adds slurmdbd and a MariaDB of its own, so that sacctmgr can set QOS limits.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

die() { echo "dev-cluster.sh: $*" >&2; exit 1; }
usage() { sed -n '2,11s/^# \?//p' "$0" >&2; exit 2; }

[ $# -ge 1 ] || usage
dir=$(realpath -m "${2:-/tmp/daisyflow-cluster-$UID}")
export SLURM_CONF=$dir/slurm.conf
nodes=(bellis4n1 bellis4n2 bellis5n1 bellis5n2 tansy1 zinnia1 chamomile1 aster1)
daemons=("${nodes[@]}" ctld dbd mariadb munged)
database=(--no-defaults --datadir="$dir/database" --user="$(id -un)" --innodb-log-file-size=8M
          --innodb-flush-log-at-trx-commit=0)

# Slurm's programs bind to whatever the host's name resolves to, and srun works only if that is
# 127.0.0.1. Where it is not, the daemons get a host name of their own if that is allowed.
host=$(hostname -s)
address=$(getent -s files ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || true
rename=(unshare --uts)
[ "$UID" = 0 ] || rename+=(--map-current-user --keep-caps)
rename+=(sh -c 'hostname localhost && exec "$@"' sh)
if [ "$address" != 127.0.0.1 ] && "${rename[@]}" true 2>/dev/null; then
    host=localhost
    address=127.0.0.1
else
    rename=()
fi

await() {
    local tries=$(($1 * 50))
    until "${@:2}"; do
        ((--tries > 0)) || return 1
        sleep 0.02
    done
}

# A pid may have gone to another process, so it counts only while its command names our folder.
pid_of() {
    local pid
    pid=$(cat "$dir/run/$1.pid" 2>/dev/null) && grep -qsaF "$dir/" "/proc/$pid/cmdline" &&
        echo "$pid"
}
is_gone() { ! pid_of "$1" >/dev/null; }
is_listening() { (exec 3<>"/dev/tcp/$address/$1") 2>/dev/null; }
all_idle() { [ "$(sinfo -h -N -t idle -o %N 2>/dev/null | sort -u | wc -l)" = ${#nodes[@]} ]; }
queued_jobs() { timeout 2 squeue -h -a -o %F 2>/dev/null | sort -u; }
no_jobs() { [ -z "$(queued_jobs)" ]; }

start() {
    local command
    case $1 in
        munged) command=(munged --foreground --force --socket="$dir/munge.sock" --origin=127.0.0.1
                         --key-file="$dir/munge.key" --seed-file="$dir/munge.seed"
                         --pid-file="$dir/run/munged.own") ;;
        mariadb) command=(mariadbd "${database[@]}" --socket="$dir/mariadb.sock" --skip-networking
                          --skip-grant-tables --tmpdir="$dir/run") ;;
        # It has no option for its folder, by which pid_of knows it, so that goes in its name.
        dbd) command=(env MYSQL_UNIX_PORT="$dir/mariadb.sock" "$dir/run/slurmdbd" -D) ;;
        ctld) command=(slurmctld -D -f "$SLURM_CONF") ;;
        *) command=(slurmd -D -N "$1" -f "$SLURM_CONF") ;;
    esac
    setsid "${rename[@]}" "${command[@]}" </dev/null >>"$dir/log/$1.out" 2>&1 &
    echo $! >"$dir/run/$1.pid"
}

signal() {
    local pid
    if pid=$(pid_of "$1"); then kill "-$2" "$pid" 2>/dev/null || true; fi
}

reap() { await 5 is_gone "$1" || signal "$1" KILL; }

down() {
    [ -e "$dir/.daisyflow-cluster" ] || return 0
    # A job's slurmstepd outlives its slurmd, so the jobs go first.
    if ! is_gone ctld && ! no_jobs; then
        queued_jobs | xargs -r timeout 5 scancel 2>/dev/null || true
        await 8 no_jobs || echo "dev-cluster.sh: some jobs did not end" >&2
    fi
    local daemon
    for daemon in "${daemons[@]}"; do signal "$daemon" KILL; done
    for daemon in "${daemons[@]}"; do reap "$daemon"; done
}

# Ten free ports in a row, below those that the kernel hands out.
free_ports() {
    local base offset
    for _ in {1..50}; do
        base=$((20000 + RANDOM % 1200 * 10))
        for ((offset = 0; offset < 10; offset++)); do
            ! is_listening $((base + offset)) || continue 2
        done
        echo "$base"
        return
    done
    die "found no free ports between 20000 and 32000"
}

write_configuration() {
    local port=$1 user node gres
    user=$(id -un)
    cat <<CONF
ClusterName=daisyfield
SlurmctldHost=$host($address)
SlurmctldPort=$port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/run/ctld.own
SlurmdPidFile=$dir/run/%n.own
SlurmctldLogFile=$dir/log/ctld.log
SlurmdLogFile=$dir/log/%n.log
PlugStackConfig=$dir/plugstack.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerType=sched/backfill
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1,\
default_queue_depth=1000
KillWait=2
ReturnToService=2
GresTypes=gpu
CONF
    for node in "${nodes[@]}"; do
        gres=
        [ "$node" != zinnia1 ] || gres=Gres=gpu:fake:2
        echo "NodeName=$node NodeHostname=$host NodeAddr=$address Port=$((++port))" \
            "CPUs=4 RealMemory=4096 $gres"
    done
    cat <<CONF
PartitionName=bellis4 Nodes=bellis4n[1-2] Default=YES
PartitionName=bellis5 Nodes=bellis5n[1-2]
PartitionName=tansy Nodes=tansy1 MaxTime=10
PartitionName=zinnia Nodes=zinnia1
PartitionName=chamomile Nodes=chamomile1
PartitionName=aster Nodes=aster1 State=DOWN
${EXTRA_CONF:-}
CONF
}

prepare_folder() {
    [ ${#dir} -le 60 ] || die "$dir is too long for the path of a socket; choose a shorter one"
    [ ! -e "$dir" ] || [ -O "$dir" ] || die "$dir is somebody else's; choose another folder"
    [ -e "$dir/.daisyflow-cluster" ] || [ -z "$(ls -A "$dir" 2>/dev/null)" ] ||
        die "$dir is not empty; choose another folder"
    down
    rm -rf "$dir"/{state,spool,log,run,database,munge.sock,mariadb.sock}
    mkdir -p "$dir"/{state,log,run} "${nodes[@]/#/$dir/spool/}"
    touch "$dir"/{.daisyflow-cluster,plugstack.conf,gpu0,gpu1}
    (umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
    echo CgroupPlugin=cgroup/v1 >"$dir/cgroup.conf" # the v2 plugin needs dbus and systemd
    echo "NodeName=zinnia1 Name=gpu Type=fake File=$dir/gpu[0-1]" >"$dir/gres.conf"
}

start_accounting() {
    local port=$1 user
    user=$(id -un)
    (umask 077 && cat >"$dir/slurmdbd.conf") <<CONF
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
CommunicationParameters=NoInAddrAny
DbdHost=$host
DbdAddr=$address
DbdPort=$port
SlurmUser=$user
PidFile=$dir/run/dbd.own
LogFile=$dir/log/dbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=$user
CONF
    cat >>"$SLURM_CONF" <<CONF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=$address
AccountingStoragePort=$port
AccountingStoragePass=$dir/munge.sock
AccountingStorageEnforce=associations,limits,qos
CONF
    mkdir "$dir/database"
    ln -s "$(command -v slurmdbd)" "$dir/run/slurmdbd"
    start mariadb
    await 30 test -S "$dir/mariadb.sock" || die "MariaDB did not start; see $dir/log"
    start dbd
    await 30 is_listening "$port" || die "slurmdbd did not start; see $dir/log"
    sacctmgr -i add cluster daisyfield >/dev/null
    [ "$user" = root ] || sacctmgr -i add user "$user" account=root >/dev/null
}

up() {
    local program port node
    for program in munged slurmctld slurmd sinfo; do
        command -v $program >/dev/null ||
            die "$program is missing; scripts/install-packages.sh test installs it"
    done
    if is_gone ctld; then
        [ "$address" = 127.0.0.1 ] ||
            die "unshare is not allowed; run this as root, or make $host 127.0.0.1 in /etc/hosts"
        prepare_folder
        port=$(free_ports)
        write_configuration "$port" >"$SLURM_CONF"
        trap down EXIT
        start munged
        await 5 test -S "$dir/munge.sock" || die "munged did not start; see $dir/log"
        [ -z "${ACCOUNTING:-}" ] || start_accounting $((port + 9))
        start ctld
        await 10 is_listening "$port" || die "slurmctld did not start; see $dir/log"
        for node in "${nodes[@]}"; do start "$node"; done
        await 15 all_idle || die "the nodes did not register; see $dir/log"
        trap - EXIT
    fi
    printf 'export SLURM_CONF=%q\n' "$SLURM_CONF"
}

case $1/$# in
    up/[12]) up ;;
    down/[12]) down ;;
    start/3) start "$3" ;;
    stop/[34]) signal "$3" "${4:-TERM}" && reap "$3" ;;
    *) usage ;;
esac
