# shellcheck shell=bash
# Completion for kymo, which itself knows its commands, their options and this machine's events.

_kymo() {
	local line=${COMP_LINE:0:COMP_POINT}
	local word=${line##* }
	# Bash replaces only what follows the last colon, equals sign or quote of the word.
	local kept=${word%"${2-$word}"}

	mapfile -t COMPREPLY < <("${COMP_WORDS[0]/#\~/$HOME}" help --complete "$line" 2>/dev/null)
	COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -o default -F _kymo kymo
