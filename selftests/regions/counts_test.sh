#!/bin/bash
# SPDX-License-Identifier: MIT
# Regions on the module's counters, against loops of known length.
# Runs on: exact
# shellcheck disable=SC2154
. ../tap.sh
. ./rows.sh

four=instructions,cycles,instructions:k,instructions
# What the program itself spends on calling a loop and two markers.
slack=16

for allowed in 0 1; do
	user_reads $allowed
	how="user reads $allowed"

	measure -e $four -- ./loops nest
	check_range "$how: inner" 1000000 $((1000000 + 100 * slack)) "$(inclusive inner cycles)"
	check_range "$how: outer" 1500000 $((1500000 + 100 * slack)) "$(inclusive outer cycles)"
	check_range "$how: outer alone" $((500000 - 100 * slack)) $((500000 + 100 * slack)) "$(exclusive outer cycles)"
	check_range "$how: an empty region" 0 200 "$(inclusive empty cycles)"
	check_equal "$how: all four counters were free" 1 \
		"$(inclusive outer instructions | uniq | wc -l)"

	measure -e $four -- ./loops detours
	check_range "$how: new regions cost the outer one nothing" 100000 \
		$((100000 + 1000 * slack)) "$(inclusive new cycles)"
	check_range "$how: nor do long names" 100000 $((100000 + 1000 * slack)) \
		"$(inclusive long cycles)"

	measure -e instructions -- ./fortran
	check_range "$how: Fortran, an empty region" 0 $((100 * slack)) "$(inclusive empty)"
	check_range "$how: Fortran, around 600 markers" 0 $((600 * slack)) "$(inclusive outer)"

	measure -e instructions -- ./loops team
	check_equal "$how: OpenMP threads that came first, and share a CPU" '5 10 15 20' \
		"$(inclusive work | sort -n | sed -n 's/0000[01].$//p' | xargs)"

	measure -e instructions,instructions -- ./loops evict
	check_match "$how: a region that lost its counters to perf is not counted" \
		'^1 <not counted> <not counted>$' "$(rows during | uniq)"
	check_match "$how: and the reason is given" 'counting was interrupted' "$csv"
	check_match "$how: those before and after it are" '^1000[01]. 1000[01].$' \
		"$({ inclusive before; inclusive after; } | sed -n '2p;4p' | xargs)"
done

twelve=$(printf 'instructions,%.0s' {1..11})instructions
measure -e "$twelve" -- ./loops evict
check_match 'with sets too, a region that lost its counters is not counted' \
	'^1 <not counted> <not counted>$' "$(rows during | uniq)"
# It is shorter than a slice, so which set has it is left to chance.
check_match 'and the next one is' '[0-9]' "$(inclusive after)"

measure -e "$twelve" -m 'difference=instructions-instructions' -- ./loops sizes
# The debug kernel's ticks and system calls take whole slices, in which the loop stands still.
[ "$SELFTEST_KERNEL" = debug ] && percent=15 left=400 || percent=3 left=100
check_equal "multiplexed: every event is scaled to within $percent%" 12 "$(awk -F, -v p="$percent" '
	$10 == "large" && $5 < 100 && $1 > 4e5 * (100 - p) && $1 < 4e5 * (100 + p)' <<<"$csv" | wc -l)"
check_equal 'multiplexed: no count is negative or has wrapped' '' \
	"$(awk -F, '$1 ~ /^-/ || $8 ~ /^-/ || $1 + 0 > 1e8 || $8 + 0 > $1 + 0' <<<"$csv")"
check_range "multiplexed: the markers' cost is taken out" 0 $((200 * left)) \
	"$(inclusive empty instructions | sort -n | sed -n 6p)"
check_match 'multiplexed: an event that had no turn is not 0' '^<not counted>.*,once,' "$csv"

finish
