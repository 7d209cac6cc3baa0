#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host exact

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

start=--trigger-code-start-address stop=--trigger-code-stop-address
steps=('do' "$U" first $((2 * U)) 'do' $((4 * U)) second $((8 * U)))
# The debug kernel would do nothing but deliver signals.
[ "$SELFTEST_KERNEL" = debug ] && interval=9000 || interval=700

check_units 'from a function' 14 "$(count $start=first -- ./work "${steps[@]}")"
check_units 'up to a function' 7 "$(count $stop=second -- ./work "${steps[@]}")"
check_units 'between two, static' 6 "$(count $start=first $stop=second -- ./work-static "${steps[@]}")"
check_units 'one call' 2 "$(count $start=first $stop=first -- ./work "${steps[@]}" first "$U")"
check_units 'every call' 3 \
	"$(count $start=first $stop=first --trigger-code-repeat -- ./work "${steps[@]}" first "$U")"
# shellcheck disable=SC2046 # the steps are words
check_units '... while signals arrive' 10 "$(count $start=first $stop=first --trigger-code-repeat -- \
	./work timer "$interval" $(printf "first $((U / 2)) do $((U / 3)) %.0s" {1..20}))"
check_units 'a recursive call ends with the outermost' 3 \
	"$(count $start=recursive $stop=recursive -- ./work recursive "$U" 'do' "$U")"
check_units 'a call in another thread' 2 \
	"$(count $start=second $stop=second -- ./work 'do' "$U" thread $((2 * U)) 'do' "$U")"
check_units "a library's function" 2 "$(count $start=usleep -- ./work 'do' "$U" sleep 1 'do' $((2 * U)))"
check_units 'an address as nm shows it, in a position-independent program' 8 \
	"$(count "$start=0x$(awk '$3 == "second" { print $1 }' work.symbols)" -- ./work "${steps[@]}")"
check_equal 'a function that is not reached' '<not counted>' "$(count $start=first -- ./work 'do' "$U")"

# A sleep lasts at least as long as it was asked to.
pfmon --json -o "$out" --save="$TMPDIR/run" -e "$EVENT" -m t=seconds --print-interval=20 \
	$start=usleep $stop=first -- ./work 'do' "$U" sleep 30 first 1 sleep 200 2>/dev/null
check "a metric's seconds are those between the triggers" \
	jq -e '.metrics[0].value >= 0.03 and .metrics[0].value <= .elapsed_ns / 1e9 - 0.2' "$out"
check '... in the intervals' \
	jq -e '([.intervals[].metrics[0].value] | add) - .metrics[0].value | fabs < 1e-6' "$out"
check '... and in the report' \
	jq -e '[.rank, .host | .metrics[0].value] | unique == ['"$(jq .metrics[0].value "$out")]" \
	<(pfmon-report --format=json "$TMPDIR/run")
check 'an interval in which counting was stopped is not counted' \
	jq -e 'all(.intervals[]; .counting_ns > 0 or .events[0].value == null)' "$out"

pfmon -e "$EVENT" $start=first -- ./work first 1 raise 5 2>/dev/null
check_equal "the program's own SIGTRAP reaches it" 133 $?
refuses 'an unknown function' "no function 'third'" pfmon -e "$EVENT" $start=third -- ./work
for address in 0x55555555a000 0xfffffffffffffffff; do
	refuses "no code at $address" "no code at $address" pfmon -e "$EVENT" $start=$address -- ./work
done

finish
