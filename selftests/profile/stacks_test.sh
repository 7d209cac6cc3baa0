#!/bin/bash
# SPDX-License-Identifier: MIT
# Call stacks are the true ones, or are marked where they are not whole.
# Runs on: host exact

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

# stack_of BUILD CASE OPTION...
stack_of()
{
	record run "${@:3}" -- "$here/callers-$1" "$2" "$few_rounds"
	hottest run
}

tail='outer;inner;leaf$'
whole='^[^[]*'

for how in 'fp -g' 'bare --call-graph=dwarf'; do
	read -r build option <<<"$how"
	check_match "$option: a leaf without a frame has its caller" "${whole}main;$tail" \
		"$(stack_of "$build" plain "$option")"
	check_match "$option: recursion" "${whole}main(;recurse){4};$tail" \
		"$(stack_of "$build" recursive "$option")"
	check_equal "$option: a recursive function has its samples once" 1 \
		"$(pfmon-report --view=flat run | awk '/ recurse / { printf "%.0f", $5 / 100 }')"
	check_match "$option: a realigned frame" "${whole}main;realigned;$tail" \
		"$(stack_of "$build" realigned "$option")"
	check_match "$option: a thread" ";worker;$tail" "$(stack_of "$build" thread "$option")"
	check_match "$option: a stack that is too deep is marked" "^\\[cut\\](;recurse)+;$tail" \
		"$(stack_of "$build" deep "$option")"
done

check_match '-g: the caller that a frameless function hides is marked' \
	"main;\\[cut\\];frameless;$tail" "$(stack_of fp frameless -g)"
check_match '-g: code without frame pointers gets no false caller' \
	"(\\[cut\\]|main);$tail" "$(stack_of bare plain -g)"
# On arm64 such a frame may hold a frame record even so, and that leads on.
check_match 'dwarf: a frame larger than the copy is marked, or whole' \
	"(\\[cut\\];(main;)?|${whole}main;)large_frame;$tail" \
	"$(stack_of bare large --call-graph=dwarf)"
check_match 'dwarf: frame pointers go on where the copy ends' "${whole}main;large_frame;$tail" \
	"$(stack_of fp large --call-graph=dwarf)"
check_match 'dwarf: a larger copy gets past it' "${whole}main;large_frame;$tail" \
	"$(stack_of bare large --call-graph=dwarf,32768)"
# arm64's return from a signal has no frame information.
check_match 'dwarf: a signal handler' "(main;|\\[cut\\];).*;handler;$tail" \
	"$(stack_of bare signal --call-graph=dwarf)"
check_match 'dwarf: one on a stack of its own' "\\[cut\\](;[^;]+){0,2};handler;$tail" \
	"$(stack_of bare altstack --call-graph=dwarf)"

record run -u -k -g -- dd if=/dev/urandom of=/dev/null bs=4k count=$((rounds / 200)) status=none
check_match 'kernel frames have names, under their caller in user space' \
	'read;.*;vfs_read;' "$(hottest run)"
check_equal 'and only their owner can read the addresses' 600 "$(stat -c %a run/*/*.profile)"

if [ "$SELFTEST_PLACE" != host ]; then
	as_user=(setpriv --reuid=tester --regid=1000 --clear-groups pfmon "${sampling[@]}")
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	"${as_user[@]}" --call-graph=dwarf --save=users -- "$here/callers-bare" plain "$rounds" 2>users.log
	check_match "an ordinary user's stacks" "${whole}main;$tail" "$(hottest users)"

	restriction=$(cat /proc/sys/kernel/kptr_restrict)
	echo 1 >/proc/sys/kernel/perf_event_paranoid
	echo 1 >/proc/sys/kernel/kptr_restrict
	check_match 'hidden kernel symbols are said to be hidden' ' \[kernel\].*kallsyms hides addresses' \
		"$("${as_user[@]}" -k -- head -c 100000 /dev/urandom 2>&1 >/dev/null)"
	echo "$restriction" >/proc/sys/kernel/kptr_restrict
fi

finish
