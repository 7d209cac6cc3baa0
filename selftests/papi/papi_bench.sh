#!/bin/bash
# SPDX-License-Identifier: MIT
# PAPI's calls in instructions, with four counters: one program on both libraries.
# Runs on: exact
set -e
. ../regions/rows.sh

# row WHAT OURS PERF_EVENT DIVISOR
row()
{
	awk -v what="$1" -v ours="$2" -v perf="$3" -v divisor="$4" 'BEGIN {
		printf "%-46s %7d %10d %6.2f  at most 1/%d: %s\n", what, ours, perf, ours / perf,
			divisor, ours * divisor <= perf ? "met" : "MISSED"
	}'
}

# At Debian's 3, PAPI does not try perf_event even for root.
sysctl -q kernel.perf_event_paranoid=2

# perf_event goes first, before the module has leased any counter.
for allowed in 1 0; do
	user_reads $allowed
	theirs[allowed]=$(./timer)
done

printf '%-46s %7s %10s %6s\n' '' perfmon perf_event ratio
for allowed in 1 0; do
	how=$( ((allowed)) && echo allowed || echo forbidden)
	user_reads $allowed
	ours=$(LD_LIBRARY_PATH=$PWD/ours ./timer)
	row "PAPI_read, user-space reads $how" "${ours% *}" "${theirs[allowed]% *}" 2
	row "PAPI_start and PAPI_stop, $how" "${ours#* }" "${theirs[allowed]#* }" 3
done
