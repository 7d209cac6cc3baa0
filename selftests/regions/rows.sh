# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs pfmon --regions, and looks things up in its CSV.

# measure ARGUMENT...: sets status, output (the command's) and csv.
# shellcheck disable=SC2034
measure()
{
	output=$(pfmon --regions -x, "$@" 2>"$TMPDIR/csv")
	status=$?
	csv=$(<"$TMPDIR/csv")
}

# rows REGION [EVENT]: "calls inclusive exclusive" for each thread.
rows()
{
	awk -F, -v region="$1" -v event="${2-}" \
		'$10 == region && (event == "" || $3 == event) { print $9, $1, $8 }' <<<"$csv"
}

inclusive()
{
	rows "$@" | cut -d ' ' -f 2
}

exclusive()
{
	rows "$@" | cut -d ' ' -f 3
}

# user_reads 0|1: whether programs may read counters without a system call, until the exit.
user_reads()
{
	if [ -z "${switch-}" ]; then
		switch=/proc/sys/kernel/perf_user_access
		[ -e $switch ] || switch=/sys/bus/event_source/devices/cpu/rdpmc
		switch_was=$(<$switch)
		trap 'echo "$switch_was" >$switch' EXIT
	fi
	echo "$1" >"$switch"
}
