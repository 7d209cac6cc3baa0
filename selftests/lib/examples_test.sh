#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The programs of Documentation/examples print what their loops are known to run.
# Runs on: exact

# shellcheck source=selftests/tap.sh
. ../tap.sh

first_number()
{
	"$@" | awk 'NR == 1 { print $1 }'
}

loop_on_counted_cpu()
{
	(sleep 0.3 && taskset -c 0 ./loop 20000000) &
	./count_cpu 0
	wait
}

check_range 'count yourself' 1000000 1001000 "$(first_number ./count_self)"
check_range 'count another task' 6000000 7000000 \
	"$(first_number ./count_task sh -c './loop 2000000; ./loop 4000000')"
check_equal 'take notifications' '10 notifications' "$(./notify)"
check_equal 'read the ring' 10 "$(./read_ring | grep -c '^sample at 0x')"
# The debug kernel spends much of a short run in its own start and stop, and those are time too.
[ "$SELFTEST_KERNEL" = debug ] && error=1000000 || error=400000
check_range 'multiplex' $((20000000 - error)) $((20000000 + error)) "$(first_number ./multiplex)"
check_range 'count a CPU' 20000000 22000000 "$(first_number loop_on_counted_cpu)"
finish
