#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: exact nomodule power
# Starts, stops and intervals that fall into a program's sleeps. They need a guest's
# clock: a busy host can keep the program, or pfmon, waiting for longer than any sleep.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

check_units 'a time-out ends the command' 1 "$(count -t 0.5 -- ./work 'do' "$U" sleep 60000)"
check_units 'a delayed start' 2 \
	"$(count --trigger-start-delay=0.4 -- ./work 'do' "$U" sleep 800 'do' $((2 * U)))"
check_units 'a delay of 0, with a unit, is none' 1 "$(count --trigger-start-delay=0.0s -- ./work 'do' "$U")"
check_units '--dont-start waits for SIGUSR1, and stops at SIGUSR2' 2 \
	"$(count --dont-start -- ./work 'do' "$U" signal-parent 10 sleep 200 'do' $((2 * U)) \
		signal-parent 12 sleep 200 'do' $((4 * U)))"
check_equal 'what never started is not 0' '<not counted>' "$(count --dont-start -- ./work 'do' "$U")"

count --print-interval=100 -- ./work 'do' "$U" sleep 350 'do' $((2 * U)) >/dev/null
check_units 'intervals add up' 3 "$(awk -F, '{ sum += $2 } END { print sum }' "$out")"
check_match 'a sleeping interval counts 0' "^0\.[0-9]{9},0,,$EVENT," "$(cat "$out")"

if [ "$(uname -m)" != ppc64le ]; then
	stop=--trigger-code-stop-address=first
	late=(first 1 sleep 400 'do' "$U" first 1 'do' $((2 * U)))
	check_units 'a stop trigger waits for a delayed start' 1 \
		"$(count --trigger-start-delay=0.3 $stop -- ./work "${late[@]}")"
	check_units '... and for SIGUSR1' 1 \
		"$(count --dont-start $stop -- ./work first 1 signal-parent 10 "${late[@]:2}")"
fi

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

for script in 'while :; do :; done' 'timeout 0.3 sh -c "while :; do :; done"; :'; do
	pfmon -x, -o "$out" -e "$EVENT" -t 0.15 --show-time -- sh -c "$script" 2>/dev/null
	check_range "a command that is still running has its time: $script" 0.05 0.2 \
		"$(awk '$2 == "real" { print $6 + $9 }' "$out")"
done

finish
