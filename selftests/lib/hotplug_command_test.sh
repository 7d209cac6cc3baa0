#!/bin/bash
# SPDX-License-Identifier: MIT
# pfmon reads only at the end, and must still resume perf's events on a CPU that comes back.
# Runs on: smp

# shellcheck source=selftests/tap.sh
. ../tap.sh

online=/sys/devices/system/cpu/cpu1/online
output=$(taskset -c 0 pfmon --cpu-list=1 -x, -e page-faults -- sh -c "echo 0 >$online
	echo 1 >$online; sleep 0.1; EVENT=page-faults taskset -c 1 ../pfmon/work do 5000" 2>&1)
check_range 'the work after its return is counted' 5000 5400 \
	"$(awk -F, '$3 == "page-faults" { print $1 }' <<<"$output")"
check_match 'and the gap is reported' 'CPU was offline' "$output"
finish
