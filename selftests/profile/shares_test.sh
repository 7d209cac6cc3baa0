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

# field KEY [NUMBER]: of an event in the JSON report. jq takes a guest a second to start.
field()
{
	pfmon-report --format=json run | sed -En "s/^   \"$1\": \"?([^\",]*).*/\1/p" | sed -n "${2:-1}p"
}

accounted_for()
{
	awk "BEGIN { print ($(field samples) + $(field lost) + $(field throttled)) * \
		$(field period) / $(field raw) }"
}

# stalled OPTION...: pfmon is stopped for a while, so that nothing empties its rings.
stalled()
{
	rm -rf run
	mkfifo started
	pfmon "${sampling[@]}" --save=run "$@" -- sh -c "echo >started; exec '$here/nest-O2' 300" 2>run.log &
	read -r <started
	kill -STOP $!
	sleep 0.05
	kill -CONT $!
	wait $!
	rm started
}

# The period is no simple fraction of a round, so the samples spread evenly over it.
sampling=(-e cycles --long-smpl-periods=23603 --smpl-periods-random=0xff:1)
for level in O2 O3; do
	record run -- "$here/nest-$level" 600
	folded --by=loop run >stacks
	check_share "-$level: the outer loop" 10 "solve;$(loop outer)"
	check_share "-$level: the middle loop" 20 "solve;$(loop outer);$(loop middle)"
	check_share "-$level: the inner loop" 50 "$(loop outer);$(loop middle);$(loop inner)"
	check_share "-$level: an inlined function's loop" 15 "solve;relax;$(loop inlined)"
	check_share "-$level: a function" 5 exchange
done
folded --by=line run >stacks
check_share 'a line' 50 "nest.c:$(line_of 'inner: 50' "$here/nest.c")"
check_equal 'the module took them' perfmon "$(field source)"
check_range 'samples, lost and throttled account for the count' 0.995 1.005 "$(accounted_for)"

# A round is one period long, so with that fixed every sample would be in one function.
sampling=(--sample)
record run -- "$here/lockstep" 250
check_equal '--sample takes cycles with the period that lockstep is built for' 'cycles 400009' \
	"$(field name) $(field period)"
check_range 'and does not lock onto the loop' 25 75 "$(folded run | share_of first_half)"

sampling=(--switch-timeout=1 -e cycles -e instructions '--long-smpl-periods=100003,100003')
record run -m 'ipc=instructions/cycles' -- "$here/nest-O2" 1000
# The sets are scaled by time, of which the debug kernel's samples take a good part.
[ "$SELFTEST_KERNEL" = debug ] && whole=(85e6 115e6) || whole=(97e6 104e6)
for number in 1 2; do
	check_range "set $number had a part of the time" 0.3 0.7 "$(field coverage $number)"
	check_range 'and its samples are scaled to the whole' "${whole[@]}" "$(field attributed $number)"
done
check_range "a function's metric from the two" 0.8 1.25 "$(pfmon-report --format=csv run 2>&1 |
	awk -F , '$1 == "solve" { print $(NF - 2) }')"

sampling=(-e 'cycles,instructions' --long-smpl-periods=23603 --reset-non-smpl-periods)
record run -- "$here/nest-O2" 200
check_range 'an event without a period is read at the samples of another' 92 98 \
	"$(folded --event=instructions run | share_of solve)"

sampling=(-e cycles --long-smpl-periods=23603)
# shellcheck disable=SC2016
printf '#!/bin/sh\nexport PMI_SIZE=2\nPMI_RANK=0 "$1" "$2" $4 &\nPMI_RANK=1 "$1" "$3" $4\nwait\n' >mpiexec
chmod +x mpiexec
record run -- ./mpiexec "$here/loader" "$here/libwork.so" "$here/libother.so" $((rounds * 2)) >/dev/null
check_equal 'around a launcher, each rank has its own samples' 'in_library in_another' \
	"$(hottest --rank=0 run) $(hottest --rank=1 run)"

sampling=(-e cycles --long-smpl-periods=200)
rate=$(sysctl -n kernel.perf_event_max_sample_rate)
sysctl -qw kernel.perf_event_max_sample_rate=10000
record run -- "$here/nest-O2" 30
sampling=(-e cycles --long-smpl-periods=23603)
record job -- ./mpiexec "$here/loader" "$here/libwork.so" "$here/libother.so" $((rounds * 2)) >/dev/null
sysctl -qw kernel.perf_event_max_sample_rate="$rate"
check_match 'throttling is counted' '^samples [0-9]+ lost [0-9]+ throttled [1-9]' "$(cat run.log)"
check_match 'and the report warns of it' 'lost or throttled' "$(pfmon-report run)"
check_range 'and the three still account for the count' 0.99 1.01 "$(accounted_for)"
missed_share() { sed -n 's/^warning: \([0-9]*\)% of the samples .*/\1/p'; }
of_job=$(missed_share <job.log)
for rank in 0 1; do
	check_range "around a launcher, rank $rank has its share of the throttling" $((of_job - 1)) \
		$((of_job + 1)) "$(pfmon-report --rank=$rank --view=flat job | missed_share)"
done

sampling=(-e cycles --long-smpl-periods=23603 --smpl-entries=64)
stalled
check_range 'a full ring loses samples' 100 2000 "$(field lost)"
stalled --overflow-block
check_equal 'but not with --overflow-block' 0 "$(field lost)"

finish
