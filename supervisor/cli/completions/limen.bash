# Completion for limen. `limen --complete` knows the words; see supervisor/cli/complete.h.
# shellcheck disable=SC2154 # _init_completion sets cur, prev, words and cword

_limen() {
	local cur prev words cword answer before kind start
	_init_completion -n =: || return

	before=("${words[@]:1:cword-1}")
	if [[ $cur == --*=* ]]; then
		prev=${cur%%=*} cur=${cur#*=}
		before+=("$prev")
	fi
	mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${before[@]}" "$cur" 2>/dev/null)
	read -r kind start <<<"${answer[0]-}"
	answer=("${answer[@]:1}")
	COMPREPLY=("${answer[@]%%$'\t'*}")

	case $kind in
	files) _filedir ;;
	folders) _filedir -d ;;
	programs) [[ ! $cur ]] || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -c -- "$cur") ;;
	command)
		# COMP_WORDS is split at = and : too, so the word may lie further on.
		local word=${words[start]}
		while ((start < COMP_CWORD)) && [[ ${COMP_WORDS[start]} != "$word" ]]; do
			((start++))
		done
		_command_offset "$start"
		;;
	esac
}

complete -F _limen limen
