#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: slow
# Runs of which only a part is counted, by a guest's clock.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

many=$(printf 'instructions,%.0s' {1..15})instructions

stop=--trigger-code-stop-address=first
late=(first 1 sleep 400 'do' "$U" first 1 'do' $((2 * U)))
check_units 'a stop trigger waits for a delayed start' 1 \
	"$(count --trigger-start-delay=0.3 $stop -- ./work "${late[@]}")"
check_units '... and for SIGUSR1' 1 \
	"$(count --dont-start $stop -- ./work first 1 signal-parent 10 "${late[@]:2}")"

# repeated STEPS STEPS: two runs of each, in turn, that start counting after 0.3 s.
repeated()
{
	: >"$TMPDIR/runs"
	# shellcheck disable=SC2016 # for the inner shell
	pfmon -r 4 --trigger-start-delay=0.3 -e "$EVENT" -m t=seconds -o "$out" -- sh -c \
		'read -r odd <"$0"; [ "$odd" ] && shift && echo >"$0" || echo 1 >"$0"; exec ./work $1' \
		"$TMPDIR/runs" "$1" "$2" 2>/dev/null
}

repeated "sleep 700 do $U" 'do 1'
check_match '--repeat leaves out runs that never started counting' 'mean of 2 runs' "$(cat "$out")"
check_range '... from the seconds too' 0.4 0.7 "$(awk '$2 == "t" { print $1 }' "$out")"

check_match '--repeat does not make up for too few slices' 'unknown.*too few slices' \
	"$(pfmon -r 2 --mux-policy=round-robin --mux-slice=3ms -e "$many" -- ./work-static 'do' "$U" 2>&1)"

# width OPTION...: of the interval of a program whose rates vary, under one schedule.
width()
{
	pfmon --json -o "$out" --mux-policy=round-robin --mux-slice=100us -e "$many" "$@" -- \
		./work-static 'do' "$U" fork 10 'do' "$U" fork 10 'do' "$U"
	jq '[.events[] | .high - .low] | add' "$out"
}

once=$(width)
check_range 'runs with one schedule keep the error that they share' $((once / 2)) 1e12 "$(width -r 4)"

# Only the longer of two runs reaches the last set.
rm -f "$TMPDIR/ran"
# shellcheck disable=SC2016 # for the inner shell
pfmon -r 2 --save="$TMPDIR/some" --switch-timeout=40 -e instructions -e cycles -m 'x=cycles/seconds' -- \
	sh -c '[ -e "$0" ] || { : >"$0"; exec ./work-static do 60000000; }' "$TMPDIR/ran" 2>"$out"
check_match 'a mean of only some runs is told, and makes no metric' \
	'not available +x .*cycles was counted in only 1 of 2 runs' "$(cat "$out")"
check_match '... nor in a report' '^ +x +not available' "$(pfmon-report "$TMPDIR/some")"

mkdir "$TMPDIR/traces"
pfmon --mux-trace="$TMPDIR/traces/t" -e "$many" -- rm "$TMPDIR/traces/t" 2>/dev/null
check_equal 'a trace that the command removed is put back' PFMSLICE "$(head -c 8 "$TMPDIR/traces/t")"

# The second outlives its shell, so nothing comes after it.
for script in 'exec ./work-static do 80000000' './work-static do 80000000; :'; do
	pfmon -x, -o "$out" -e "$EVENT" -t 0.06 --show-time -- sh -c "$script" 2>/dev/null
	check_range "a command that is still running has its time: $script" 0.02 0.1 \
		"$(awk '$2 == "real" { print $6 + $9 }' "$out")"
done

finish
