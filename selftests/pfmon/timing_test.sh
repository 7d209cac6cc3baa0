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

finish
