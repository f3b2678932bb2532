#!/bin/bash
# Updates the lists of commands, metric keys, sources and kernels in docs/ from the program.
# Each list stands between the lines "<!-- generated: NAME -->" and "<!-- end -->".
#
#   generate-docs.sh [--check]      DAISYFLOW names another build's program
#
# With --check it changes nothing, and fails if a page is out of date.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
daisyflow=${DAISYFLOW:-$root/build/bin/daisyflow}
case $* in
    '' | --check) ;;
    *) sed -n '2,7s/^# \?//p' "$0" >&2; exit 2 ;;
esac

# The page's introduction covers --help, --json and RUN, which nearly every command has.
describe_command() {
    "$daisyflow" "$1" --help | awk '
        function finish_entry() {
            if (name != "" && name !~ /^(-h,--help|--json|RUN)$/) print "- `" name "`: " text
            name = ""
        }
        /^Usage: / {
            sub(/^Usage: daisyflow /, ""); sub(/ \[OPTIONS\]/, "")
            print "\n**`" $0 "`**: " summary "."
            in_arguments = 1
            next
        }
        !in_arguments { summary = summary (summary == "" ? "" : " ") $0; next }
        /^  [^ ]/ {
            finish_entry()
            name = $1
            text = match($0, /[^ ]  +/) ? substr($0, RSTART + RLENGTH) : ""
            next
        }
        /^   / { sub(/^ +/, ""); text = text (text == "" ? "" : " ") $0; next }
        { finish_entry() }
        END { finish_entry() }'
}

list_commands() {
    local commands command
    commands=$("$daisyflow" --help | awk '/^Subcommands/ { on = 1 } on && /^  [a-z]/ { print $1 }')
    for command in $commands; do describe_command "$command"; done
}

list_metrics() {
    echo '| Key and unit | Meaning | Sources |'
    echo '|---|---|---|'
    "$daisyflow" metrics --json | jq -r '.metrics[] |
        (if .unit == "" then "" else " (\(.unit))" end) as $unit |
        "| `\(.key)`\($unit) | \(.meaning) | \(.sources | join(", ")) |"'
}

list_sources() {
    "$daisyflow" metrics --json | jq -r '.sources[] | "- `\(.name)`: \(.meaning)"'
}

list_kernels() {
    echo '| Kernel | Measures | Options |'
    echo '|---|---|---|'
    "$daisyflow" kernels --json | jq -r '
        def option: .default as $default |
            (if .choices == [] then [$default // empty] else .choices end |
             map(if . == $default then "**\(.)**" else . end) | join("/")) as $values |
            "`\(.name)`" + (if $values == "" then "" else " (\($values))" end);
        .kernels[] | "| `\(.name)` | \(.meaning) | \(.options | map(option) | join(", ")) |"'
}

regenerate() {
    local line is_old_list=false
    while IFS= read -r line; do
        [ "$line" != '<!-- end -->' ] || is_old_list=false
        $is_old_list || printf '%s\n' "$line"
        if [[ $line =~ ^'<!-- generated: '([a-z]+)' -->'$ ]]; then
            is_old_list=true
            case ${BASH_REMATCH[1]} in
                commands) list_commands ;;
                kernels) list_kernels ;;
                metrics) list_metrics ;;
                sources) list_sources ;;
                *) echo "$1 asks for an unknown list: $line" >&2; exit 2 ;;
            esac
            echo
        fi
    done <"$1"
}

fresh=$(mktemp)
trap 'rm -f "$fresh"' EXIT
status=0
for page in "$root"/docs/{commands,kernels,metrics}.md; do
    regenerate "$page" >"$fresh"
    if [ $# = 0 ]; then
        cp "$fresh" "$page"
    elif ! diff -u "$page" "$fresh"; then
        echo "$page is out of date; run scripts/generate-docs.sh" >&2
        status=1
    fi
done
exit $status
