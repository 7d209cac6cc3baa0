#!/bin/bash
# SPDX-License-Identifier: MIT
# Shares of optimised programs whose instructions are known, from the module's samples.
# Runs on: exact

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

loop() { echo "loop at nest.c:$(line_of "/* $1 loop */" "$here/nest.c")"; }

check_share()
{
	check_range "$1" $(($2 - 2)) $(($2 + 2)) "$(share_of "$3" <stacks)"
}

# event RUN NUMBER JQ-FILTER
event()
{
	pfmon-report --format=json "$1" | jq -r ".events[$2] | $3"
}

sampling=(-e cycles --long-smpl-periods=20011 --smpl-periods-random=0xfff:1)
for level in O2 O3; do
	record run -- "$here/nest-$level" 1000
	folded --by=loop run >stacks
	check_share "-$level: the outer loop" 10 "solve;$(loop outer)"
	check_share "-$level: the middle loop" 20 "solve;$(loop outer);$(loop middle)"
	check_share "-$level: the inner loop" 50 "$(loop outer);$(loop middle);$(loop inner)"
	check_share "-$level: an inlined function's loop" 15 "solve;relax;$(loop inlined)"
	check_share "-$level: a function" 5 exchange
done
folded --by=line run >stacks
check_share 'a line' 50 "nest.c:$(line_of 'inner: 50' "$here/nest.c")"
check_equal 'the module took them' perfmon "$(event run 0 .source)"
check_range 'samples, lost and throttled account for the count' 0.995 1.005 \
	"$(event run 0 '(.samples + .lost + .throttled) * .period / .raw')"

# Left alone, a period that divides a round would see the same few instructions for ever.
sampling=(-e cycles --sample)
record run -- "$here/nest-O2" 4000
check_range '--sample chooses a period' 100 5000 "$(event run 0 .samples)"
check_range 'and sees the whole program' 42 58 "$(folded --by=loop run | share_of "$(loop inner)")"

sampling=(--switch-timeout=1 -e cycles -e instructions '--long-smpl-periods=20011,20011')
record run -m 'ipc=instructions/cycles' -- "$here/nest-O2" 1000
for number in 0 1; do
	check_range "set $number had a part of the time" 0.3 0.7 "$(event run $number .coverage)"
	check_range 'and its samples are scaled to the whole' 98e6 104e6 \
		"$(event run $number .attributed)"
done
check_range "a function's metric from the two" 0.85 1.15 \
	"$(pfmon-report --format=json run | jq '.rows[] | select(.name == "solve") | .self.metrics[0]')"

sampling=(-e 'cycles,instructions' --long-smpl-periods=20011 --reset-non-smpl-periods)
record run -- "$here/nest-O2" 300
check_range 'an event without a period is read at the samples of another' 92 98 \
	"$(folded --event=instructions run | share_of solve)"

sampling=(-e cycles --long-smpl-periods=200)
record run -- "$here/nest-O2" 30
check_match 'throttling is counted' '^samples [0-9]+ lost [0-9]+ throttled [1-9]' "$(cat run.log)"
check_match 'and the report warns of it' 'lost or throttled' "$(pfmon-report run)"
check_range 'and the three still account for the count' 0.99 1.01 \
	"$(event run 0 '(.samples + .lost + .throttled) * .period / .raw')"

finish
