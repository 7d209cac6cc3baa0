#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host
# Every option is in the manual and completes in bash.

# shellcheck source=selftests/tap.sh
. ../tap.sh
# shellcheck source=tools/pfmon/completion.bash
. "$SRCDIR/tools/pfmon/completion.bash"

# completions LINE: what Tab offers at its end.
completions()
{
	COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=() COMPREPLY=()
	read -r -a COMP_WORDS <<<"${1//=/ = }"
	[[ $1 == *' ' ]] && COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_pfmon "${COMP_WORDS[0]}" 2>/dev/null
	echo "${COMPREPLY[@]}"
}

for command in pfmon:pfmon pfmon-report:report; do
	name=${command%:*}
	options=$(cat "$SRCDIR/tools/${command#*:}"/*.[ch] | sed -En 's/.*\{ "([a-z-]+)", [a-z]+_argument.*/\1/p')
	manual=$(sed 's/\\-/-/g' "$SRCDIR/Documentation/man/$name.1")
	offered=" $(completions "$name --") "
	undocumented='' incomplete=''
	for option in $options; do
		grep -qE -- "--$option([^a-z-]|$)" <<<"$manual" || undocumented+=" $option"
		[[ $offered =~ \ --${option}[\ =] ]] || incomplete+=" $option"
	done
	check_range "$name has options" 5 100 "$(wc -w <<<"$options")"
	check_equal "$name.1 has them all" '' "$undocumented"
	check_equal "$name completes them all" '' "$incomplete"
done

check_equal 'an event completes after a comma' 'task-clock,page-faults' "$(completions 'pfmon -e task-clock,page-f')"
check_equal 'a metric group completes' 'flops' "$(completions 'pfmon --metric=fl')"
check_equal 'a view completes' 'thread' "$(completions 'pfmon-report --by=th')"
check_match 'the command completes' '\bpfmon-report\b' "$(completions 'pfmon -- pfmon-r')"

finish
