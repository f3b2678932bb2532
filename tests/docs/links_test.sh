#!/bin/bash
# Every link in the manual leads to a file, and to a heading of that file if it names one.
set -euo pipefail
cd "$(dirname "$0")/../.."
shopt -s globstar

anchors_of() { sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

links=0
status=0
for page in README.md CHANGELOG.md docs/**/*.md; do
    while IFS='#' read -r file anchor; do
        links=$((links + 1))
        target=$(dirname "$page")/${file:-$(basename "$page")}
        if [ ! -e "$target" ]; then
            echo "$page links to $file, which does not exist"
            status=1
        elif [ -n "$anchor" ] && ! grep -qx -- "$anchor" <<<"$(anchors_of "$target")"; then
            echo "$page links to #$anchor, which is no heading of $target"
            status=1
        fi
    done < <(grep -oP '\]\(\K(?!https?:)[^) ]+' "$page")
done
[ "$links" -gt 0 ] || { echo "found no link at all"; exit 1; }
exit $status
