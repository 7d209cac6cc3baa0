#!/bin/bash
# SPDX-License-Identifier: MIT
# PAPI's calls in instructions: one program on both libraries.
# Runs on: exact
set -e
. ../regions/rows.sh

# row KEY USER-READS DIVISOR WHAT
row()
{
	awk -v key="$1" -v divisor="$3" -v what="$4" '$1 == key { took[++n] = $2 } END {
		printf "%-46s %9d %10d %6.2f  at most 1/%d: %s\n", what, took[1], took[2],
			took[1] / took[2], divisor, took[1] * divisor <= took[2] ? "met" : "MISSED"
	}' "$TMPDIR"/{ours,theirs}-"$2"
}

# At Debian's 3, PAPI does not try perf_event even for root.
sysctl -q kernel.perf_event_paranoid=2

# perf_event goes first, before the module has leased any counter.
for how in allowed forbidden; do
	user_reads "$([ $how = allowed ] && echo 1 || echo 0)"
	./timer >"$TMPDIR/theirs-$how"
done

printf '%-46s %9s %10s %6s\n' '' perfmon perf_event ratio
for how in allowed forbidden; do
	user_reads "$([ $how = allowed ] && echo 1 || echo 0)"
	LD_LIBRARY_PATH=$PWD/ours ./timer >"$TMPDIR/ours-$how"
	row read $how 2 "PAPI_read, user-space reads $how"
	row start $how 3 "PAPI_start and PAPI_stop, $how"
done
row init allowed 1 'A process that only calls PAPI_library_init'
row list allowed 1 'Listing the presets and the native events'
row query allowed 1 'PAPI_query_named_event of a native one'
row set allowed 1 "A set's life, with four events"
row multiplexed_set allowed 1 "A multiplexed set's life, with twelve"
row multiplexed_read allowed 1 '... its PAPI_read'
row multiplexed_start allowed 1 '... its PAPI_start and PAPI_stop'
row arm allowed 1 'PAPI_overflow on and off, around a start'
row overflow allowed 1 'Each overflow'
