#!/bin/bash
# SPDX-License-Identifier: MIT
# What pfmon and perf add to a command as threads, events, intervals, runs and CPUs grow.
# Usage: commands_bench.sh [PATTERN]
# Runs on: exact wide

set -e

readonly PATTERN=${1:-*} FOUR=cycles:u,instructions:u,instructions:u,instructions:u
readonly SAMPLE="--save=${TMPDIR:=/tmp}/run -e cycles --long-smpl-periods=100000"
readonly RECORD="record -q --no-bpf-event -o $TMPDIR/perf.data -e cycles:u -c 100000"

# The pause lets the lease lapse and perf unhook, so that each run pays for its own set-up.
cost()
{
	rm -rf "$TMPDIR/run" "$TMPDIR/perf.data"
	sleep 2
	taskset -c 0 ./cost "$@" 2>"$TMPDIR/said" || ! tail "$TMPDIR/said" >&2
}

# row NAME PFMON-OPTIONS PERF-OPTIONS COMMAND...: the command's own cost is taken off $runs times.
row()
{
	local name=$1 ours perfs alone

	# shellcheck disable=SC2053
	[[ $name == $PATTERN ]] || return 0
	read -ra ours <<<"$2"
	read -ra perfs <<<"$3"
	shift 3
	alone=$(cost "$@")
	ours=("$(cost pfmon "${ours[@]}" -- "$@")")
	((!${#perfs[@]})) || perfs=("$(cost perf "${perfs[@]}" -- "$@")")
	awk -v name="$name" -v alone=$((alone * ${runs:-1})) -v ours="${ours[0]}" \
	    -v perfs="${perfs[0]}" 'BEGIN {
		printf "%-24s %10.1f", name, (ours -= alone) / 1e6
		if (perfs)
			printf " %10.1f %6.2f%s", (perfs -= alone) / 1e6, ours / perfs,
			       (ours > perfs ? "  SLOWER" : "")
		print "" }'
}

# count NAME OPTIONS COMMAND...: for options that both spell alike.
count()
{
	row "$1" "$2" "stat $2" "${@:3}"
}

sets_of_four()
{
	yes "{$FOUR}" | head -n $(($1 / 4)) | paste -sd,
}

# Stopping and continuing the process has each of its threads run.
attach()
{
	# shellcheck disable=SC2053
	[[ attach-$1 == $PATTERN ]] || return 0
	./crowd "$1" 1 1000000 &
	count "attach-$1" "-e $FOUR --per-thread -p $!" \
		sh -c "kill -STOP $!; sleep 0.2; kill -CONT $!; sleep 0.2"
	kill $!
	wait $! || :
}

one_cpu()
{
	local n

	for n in 10 100 1000; do
		count "threads-$n" "-e $FOUR" ./crowd $n 1 0
		attach $n
		row "sample-threads-$n" "$SAMPLE" "$RECORD" ./crowd $n 1 0
	done
	for n in 4 40 400; do
		count "events-$n" "-e $(sets_of_four $n)" ./crowd 2 10 0
	done
	for n in 10 100; do
		row "intervals-$n" "-e $FOUR --print-interval=10" "stat -e $FOUR -I 10" \
			./crowd 10 1 $((n * 10))
		row "sample-programs-$n" "$SAMPLE -g" "$RECORD -g" \
			sh -c "for i in \$(seq $n); do /bin/true; done"
		row "triggers-$n" "-e $FOUR --trigger-code-repeat \
			--trigger-code-start-address=crowd_work --trigger-code-stop-address=crowd_work" \
			'' ./crowd 1 $n 0
	done
	for n in 3 30; do
		runs=$n count "repeat-$n" "-e $FOUR -r $n" true
	done
}

all_cpus()
{
	count "cpus-$1" "-e $FOUR -a" true
	row "per-cpu-$1" "-e $FOUR -a --per-cpu" "stat -e $FOUR -a -A" true
	row "sample-cpus-$1" "$SAMPLE -a" "$RECORD -a" ./crowd 2 1000 0
}

printf '%-24s %10s %10s %6s\n' 'Million instructions' pfmon perf ratio
# This fills the page cache and perf's own.
row "$PATTERN" "$SAMPLE" "$RECORD" true >/dev/null
(($(nproc) > 1)) || one_cpu
all_cpus "$(nproc)"
