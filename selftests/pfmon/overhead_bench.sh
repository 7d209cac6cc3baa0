#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: exact
# What pfmon and perf stat cost as whole commands, in instructions at all levels.

set -e

# The pause lets the lease lapse and perf unhook, so that each run pays for its own set-up.
cost()
{
	sleep 2
	./cost "$@" 2>/dev/null
}

row()
{
	awk -v name="$1" -v ours="$2" -v theirs="$3" -v limit="$4" 'BEGIN {
		printf "%-44s %14d %14d %6.3f  %s %s\n", name, ours, theirs, ours / theirs,
		       ours / theirs <= limit ? "within" : "MISSES", limit }'
}

start_up()
{
	cost pfmon "$@" -- true >/dev/null
	cost perf stat "$@" -- true >/dev/null
	row "${*:-(default events)} -- true" "$(cost pfmon "$@" -- true)" "$(cost perf stat "$@" -- true)" 0.5
}

many_processes()
{
	local program=(./work-static fork 10000) alone

	alone=$(cost "${program[@]}")
	row 'added to 10,000 short processes' $(($(cost pfmon -- "${program[@]}") - alone)) \
		$(($(cost perf stat -- "${program[@]}") - alone)) 0.25
	echo "(alone they take $alone; a second time, $(($(cost "${program[@]}") - alone)) more)"
}

elapsed()
{
	local start

	sleep 2
	start=$(date +%s%N)
	"$@" 2>/dev/null
	echo $(($(date +%s%N) - start))
}

# Each takes a grace period of RCU to close, in which no instruction is counted.
tracepoints()
{
	local events=sched:sched_switch,sched:sched_wakeup,sched:sched_waking

	[ -d /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing
	row 'three tracepoints, in elapsed time' "$(elapsed pfmon -e $events -- true)" \
		"$(elapsed perf stat -e $events -- true)" 1
}

printf '%-44s %14s %14s %6s\n' '' pfmon 'perf stat' ratio
start_up
start_up -e instructions,cycles
tracepoints
# It takes minutes to emulate, so once is enough.
[ "$(uname -m)" != aarch64 ] || many_processes
