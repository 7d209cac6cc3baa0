#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The module refuses a PMU that fails its check, pfmon says why and goes on
# through perf. The emulator has a register that breaks its PMU to order.
#
# Runs on: x86_64:amd x86_64:intel

# shellcheck source=selftests/tap.sh
. ../tap.sh

load_with_fault()
{
	rmmod perfmon
	printf '%b\0\0\0\0\0\0\0' "\\0$1" |
		dd of=/dev/cpu/0/msr bs=8 seek=$((0x4fffff00)) oflag=seek_bytes status=none
	modprobe perfmon
}

expect_refusal()
{
	local output

	load_with_fault "$1"
	output=$(env -u PFMON_SOURCE pfmon -e instructions -- true 2>&1)
	check_match "pfmon says that the PMU $2" "$2" "$output"
	check_match "and counts through perf, since it $2" '[1-9][0-9,]* +instructions +perf$' "$output"
}

modprobe msr allow_writes=on
expect_refusal 1 'miscounted a known loop'
expect_refusal 2 'ignored a change of event'
expect_refusal 4 'raised no interrupt'

load_with_fault 0
check_match 'a sound PMU is accepted' 'instructions +perfmon$' "$(pfmon -e instructions -- true 2>&1)"
finish
