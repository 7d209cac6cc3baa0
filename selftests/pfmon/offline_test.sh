#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: smp
# A CPU that is offline does nothing, so its time is no reason to scale a count up.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

online=/sys/devices/system/cpu/cpu1/online
pfmon --system-wide -e instructions,cpu-clock --print-interval=50 --json -o "$out" -- \
	sh -c "echo 0 >$online; ./work sleep 100 do $U sleep 100" 2>/dev/null
echo 1 >$online

field() { sed -En "s/^ *\"$1\": ([^,]*),?$/\1/p" "$out"; }

check_range 'little more than one CPU of two is covered' 0.5 0.8 "$(field coverage | head -n 1)"
check_equal 'and neither totals nor intervals are scaled for the other' "$(field raw)" "$(field value)"

finish
