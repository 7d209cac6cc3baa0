#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: exact
# What pfmon and perf stat cost as whole commands, in instructions at all levels.

set -e

# cost COMMAND...: an idle CPU counts nothing, so waiting is free.
cost()
{
	./cost "$@" 2>/dev/null
}

row()
{
	awk -v name="$1" -v ours="$2" -v theirs="$3" -v limit="$4" 'BEGIN {
		printf "%-44s %14d %14d %6.3f  %s %s\n", name, ours, theirs, ours / theirs,
		       ours / theirs <= limit ? "within" : "MISSES", limit }'
}

printf '%-44s %14s %14s %6s\n' '' pfmon 'perf stat' ratio
for options in '' '-e instructions,cycles'; do
	# shellcheck disable=SC2086 # the options are words
	{
		cost pfmon $options -- true >/dev/null
		cost perf stat $options -- true >/dev/null
		row "${options:-(defaults)} -- true" "$(cost pfmon $options -- true)" \
			"$(cost perf stat $options -- true)" 0.5
	}
done

spawn=(./work-static spawn 10000)
alone=$(cost "${spawn[@]}")
row 'added to 10,000 processes' $(($(cost pfmon -- "${spawn[@]}") - alone)) \
	$(($(cost perf stat -- "${spawn[@]}") - alone)) 0.25
