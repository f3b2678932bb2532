# Bash completion for daisyflow. Commands and flags come from its --help; where nothing else fits,
# bash completes file names.

_daisyflow_words() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]}
    if [ "$COMP_CWORD" = 1 ]; then
        "$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p; s/^  \(-h,\)\?\(--[a-z]*\).*/\2/p'
    elif [[ $word = -* ]]; then
        "$program" "$command" --help | sed -n 's/^  \(-h,\)\?\(--[a-z-]*\).*/\2/p'
    elif [ "$previous" = --format ]; then
        "$program" "$command" --help | sed -n 's/^  --format TEXT//p' | sed 's/,\| or / /g'
    elif [ "$previous" = --partition ] || [ "$command/$COMP_CWORD" = validate/2 ]; then
        "$program" partitions | sed '1d; s/ .*//'
    elif [ "$previous" = --from ]; then
        program=$(realpath "$(type -P "$program")")
        basename -s .yaml "${program%/*}"/../share/daisyflow/workflows/*
    elif [ "$command/$COMP_CWORD" = schedule/2 ]; then
        echo add list remove run run-if-due
    elif [ "$previous" != --output ]; then
        case $command in
            status | wait | logs | cancel | resume | prune | report | compare | accept)
                "$program" list | grep -oE '^[0-9]{8}-[0-9]{6}-[0-9a-f]+' ;;
        esac
    fi
}

_daisyflow() {
    local words
    words=$(_daisyflow_words "${1/#\~\//$HOME/}" "$2" "$3" 2>/dev/null)
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _daisyflow daisyflow
