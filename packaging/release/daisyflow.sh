#!/bin/bash -p
# Starts the daisyflow of this machine's architecture. It is a bash script because bash knows that
# without starting uname, and because dash would drop exported functions, such as `module`, from the
# environment. With -p, bash does not read $BASH_ENV, which module systems set.
set +p # or an exported SHELLOPTS would pass it on

# The names are its own, because bash would pass on a new value of any variable that it inherits.
_daisyflow=$0
[[ $0 = */* && ! -L $0 ]] || _daisyflow=$(readlink -f -- "$0")
_daisyflow=${_daisyflow%/*}/../libexec/daisyflow/${BASH_VERSINFO[5]%%-*}/daisyflow
if [ ! -x "$_daisyflow" ]; then
    echo "daisyflow: there is no $_daisyflow. A release runs on x86_64 and aarch64, and" \
        "bin/daisyflow must stay in its prefix; link to it instead of copying it" >&2
    exit 3
fi
exec -a "$0" -- "$_daisyflow" "$@"
