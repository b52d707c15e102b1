# Completion for limen. `limen --complete` knows the words; see supervisor/cli/complete.h.

function __limen_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    set -l option
    set -l prefix ''
    if string match -q -- '--*=*' $partial
        set option (string split -m 1 = -- $partial)[1]
        set partial (string split -m 1 = -- $partial)[2]
        set prefix $option=
    end
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -l answer ($program --complete $words[2..] $option "$partial" 2>/dev/null)
    set -l kind (string split ' ' -- "$answer[1]")
    set -l candidates $answer[2..]

    switch $kind[1]
        case files
            set -a candidates (__fish_complete_path "$partial")
        case folders
            set -a candidates (__fish_complete_directories "$partial")
        case programs
            test -n "$partial"; and set -a candidates (complete -C -- "$partial")
        case command
            set -l token (commandline -ct)
            set -l inner (string escape -- $words[(math $kind[2] + 1)..]) "$token"
            complete -C -- "$inner"
            return
    end
    printf '%s\n' $prefix$candidates
end

complete -c limen -f -a '(__limen_complete)'
