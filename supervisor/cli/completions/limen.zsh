#compdef limen
# `limen --complete` knows the words; see supervisor/cli/complete.h.

local -a before answer candidates
local kind

before=("${(@Q)words[2,CURRENT-1]}")
if [[ $PREFIX == --*=* ]]; then
	before+=("${PREFIX%%=*}")
	compset -P 1 '*='
fi
answer=("${(@f)$(${(Q)${words[1]/#\~\//$HOME/}} --complete "${before[@]}" "$PREFIX" 2>/dev/null)}")
kind=$answer[1]
candidates=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")

if [[ $kind == command* ]]; then
	compset -n $((${kind#command } + 1))
	_normal
	return
fi

local -i matches=$compstate[nmatches]
_describe limen candidates
case $kind in
files) _files ;;
folders) _files -/ ;;
programs) [[ -z $PREFIX ]] || _command_names -e ;;
esac
((compstate[nmatches] > matches))
