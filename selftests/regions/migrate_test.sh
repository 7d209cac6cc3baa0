#!/bin/bash
# SPDX-License-Identifier: MIT
# Regions need no pinning. On arm64 a busy sibling leaks into QEMU's counts.
# Runs on: x86_64:smp
. ../tap.sh
. ./rows.sh

for allowed in 0 1; do
	user_reads $allowed
	measure -e instructions -- ./loops migrate
	check_range "user reads $allowed: a thread changes CPU in a region" 2000000 2002000 \
		"$(inclusive moving)"
done

twelve=$(printf 'instructions,%.0s' {1..11})instructions
served=/sys/module/perfmon/parameters/cpus
all=$(<$served)
echo 0 >$served
for events in instructions "$twelve"; do
	for cpu in 0 1; do
		measure -e "$events" -- taskset -c $cpu ./loops migrate
		check_equal "$(wc -w <<<"${events//,/ }") events, from CPU $cpu: another kind of core is a gap" \
			'<not counted>' "$(rows moving | cut -d ' ' -f 2,3 | sort -u)"
	done
done
echo "$all" >$served

finish
