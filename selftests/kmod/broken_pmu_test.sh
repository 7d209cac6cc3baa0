#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The module refuses a PMU that fails its check, or is a hybrid's; pfmon says why
# and goes on through perf. The x86 emulator has a register that breaks its PMU
# to order, and pmu_fault.ko does the rest.
#
# Runs on: x86_64:amd x86_64:intel arm64:max

# shellcheck source=selftests/tap.sh
. ../tap.sh

load_with_emulated_fault()
{
	rmmod perfmon
	printf '%b\0\0\0\0\0\0\0' "\\0$1" |
		dd of=/dev/cpu/0/msr bs=8 seek=$((0x4fffff00)) oflag=seek_bytes status=none
	modprobe perfmon
}

# The module's verdict stands, and perf has a sound PMU again.
load_with_test_module()
{
	rmmod perfmon
	modprobe pmu_fault "$@"
	modprobe perfmon
	rmmod pmu_fault
}

expect_refusal()
{
	local output

	output=$(env -u PFMON_SOURCE pfmon -e instructions -- true 2>&1)
	check_match "pfmon says '$1'" "$1" "$output"
	check_match '... and counts through perf' '[1-9][0-9,]* +instructions +perf$' "$output"
}

if [ "$(uname -m)" = aarch64 ]; then
	load_with_test_module fault=stands
	expect_refusal 'miscounted a known loop'
	load_with_test_module fault=silent
	expect_refusal 'raised no interrupt'
else
	modprobe msr allow_writes=on
	load_with_emulated_fault 1
	expect_refusal 'miscounted a known loop'
	load_with_emulated_fault 2
	expect_refusal 'ignored a change of event'
	load_with_emulated_fault 4
	expect_refusal 'raised no interrupt'
	load_with_emulated_fault 0
fi
if [ "$SELFTEST_PLACE" = intel ]; then
	load_with_test_module
	expect_refusal 'cannot drive this kind of PMU'
fi

rmmod perfmon
modprobe perfmon
check_match 'a sound PMU is accepted' 'instructions +perfmon$' "$(pfmon -e instructions -- true 2>&1)"
finish
