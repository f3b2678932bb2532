# shellcheck shell=bash
# skip_unless CAPABILITY COMMAND...: ends the script as skipped if the command fails, or as failed if
# DAISYFLOW_TEST_REQUIRE also lists the capability. capabilities.txt has the names.
skip_unless() {
    local required=${DAISYFLOW_TEST_REQUIRE:-}
    ! "${@:2}" >/dev/null 2>&1 || return 0
    if [[ " ${required//,/ } " = *" $1 "* ]]; then
        echo "DAISYFLOW_TEST_REQUIRE lists $1, and this fails: ${*:2}" >&2
        exit 1
    fi
    echo "skipped: this needs $1"
    exit 77
}
