#!/bin/bash
# SPDX-License-Identifier: MIT
# The instructions that a region's begin and end take, with four counters.
# Runs on: exact
set -e
. ./rows.sh

# row WHAT INSTRUCTIONS [TARGET]
row()
{
	local verdict=

	[ -z "${3-}" ] || verdict="at most $3: $( (($2 <= $3)) && echo met || echo MISSED)"
	printf '%-52s %6d  %s\n' "$1" "$2" "$verdict"
}

timed()
{
	pfmon --regions -x, --outfile="$TMPDIR/csv" \
		-e instructions,cycles,instructions:k,instructions:uk -- ./timer "$@"
	! grep -q 'not counted' "$TMPDIR/csv"
}

row 'One marker without pfmon, with its call' $((($(./timer 1 1) + 1) / 2)) 10
user_reads 1
row 'Begin and end' "$(timed 1 1)" 300
row '  1,000 regions' "$(timed 1 1000)" 300
row '  1,000 regions in each of 64 threads' "$(timed 64 1000)" 300
row '  a name of 32 bytes or more' "$(timed 1 1 'a name that is too long to be a key ')"
user_reads 0
row '  where the kernel forbids user-space reads' "$(timed 1 1)"
