#!/bin/bash
# SPDX-License-Identifier: MIT
# The processor time that pfmon-mux takes over a million slices.
# Runs on: host
set -e

TIMEFORMAT='%U s user, %S s system'
./simulate long 150000 50 >"$TMPDIR/trace" 2>/dev/null
for options in '--policy=offbeat' '--policy=round-robin' '' \
	       '--policy=round-robin --events=24 --counters=4'; do
	printf '%-50s' "${options:-all six policies}"
	# shellcheck disable=SC2086
	{ time pfmon-mux $options "$TMPDIR/trace" >/dev/null; } 2>&1
done
