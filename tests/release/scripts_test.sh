#!/bin/bash
# A release's bin/daisyflow and the check of its programs. scripts/release-test.sh tries a real one.
set -euo pipefail
scripts=$(realpath "$(dirname "$0")/../../packaging/release")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() { [[ $1 = *"$2"* ]] || { printf 'expected "%s" in:\n%s\n' "$2" "$1"; exit 1; }; }

own=libexec/daisyflow/$(uname -m)
mkdir -p "a prefix"/{bin,"$own"}
cp "$scripts/daisyflow.sh" "a prefix/bin/daisyflow"
expect "$("a prefix/bin/daisyflow" 2>&1 || echo "status $?")" $'instead of copying it\nstatus 3'

cp /bin/sh "a prefix/$own/daisyflow"
ln -s "a prefix/bin/daisyflow" link
ln -s "a prefix/bin" folder
for program in "$work/a prefix/bin/daisyflow" ./link folder/daisyflow; do
    expect "$("$program" -c 'printf "[%s]" "$@"; exit 7' - 'a b' '' '*' || echo $?)" '[a b][][*]7'
done

# The environment goes to jobs, so it must arrive whole. tcsh exports a HOSTTYPE of its own kind.
cp /usr/bin/env "a prefix/$own/daisyflow"
echo 'exit 9' >startup
environment=(env -i BASH_ENV="$work/startup" 'BASH_FUNC_module%%=() { :; }' HOSTTYPE=other a.b=c)
diff <("${environment[@]}" env | sort) \
    <("${environment[@]}" folder/daisyflow | grep -vE '^(PWD|SHLVL|_)=' | sort)

mkdir -p "bad/$own"
printf '#include <string>\nstd::string* text() { return new std::string; }\nint main() {}' >text.cpp
g++ text.cpp -Wl,-rpath,/opt/built -o "bad/$own/daisyflow-worker"
g++ text.cpp -shared -fPIC -o "bad/$own/daisyflow-cupti.so"
g++ text.cpp -static -o "bad/$own/daisyflow-static"
cp "bad/$own/daisyflow-static" bad/libexec/stray
said=$("$scripts/check-programs.sh" bad 2>&1 || echo "status $?")
for problem in "worker needs libstdc++.so.6" "worker needs GLIBCXX_3.4" "worker needs GLIBC_2.34" \
    "worker looks for libraries in /opt/built" "cupti.so exports _Z4text" "status 1" \
    "stray is not in the folder of its architecture" "daisyflow-static is missing"; do
    expect "$said" "$problem"
done
[ "$(grep -c daisyflow-static <<<"$said")" = 1 ]
