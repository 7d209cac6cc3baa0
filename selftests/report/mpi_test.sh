#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: slow
# Real MPICH and OpenMP programs, with an imbalance planted in one thread.

# shellcheck source=selftests/report/common.sh
. ./common.sh

# Spinning at a barrier would be counted as work, and is slow on one CPU.
export OMP_WAIT_POLICY=passive

# largest VIEW: the member with the most instructions.
largest()
{
	pfmon-report --by="$1" "$run" | sed -En 's/^ +instructions .* [0-9]+\.[0-9]{2}  (rank [0-9]+).*/\1/p'
}

check 'a static program runs' mpiexec -n 4 pfmon --save="$run" -e instructions -- ./solver-static "$U"
check_equal 'its ranks' '12 2 3 6' "$(spread)"
check_equal 'its threads' '12 1 1 5' "$(spread --by=thread)"

check 'pfmon runs around the launcher' pfmon --save="$run" -e instructions -- mpiexec -n 4 ./solver-static "$U"
check_equal '... and finds the same ranks' '12 2 3 6' "$(spread)"

U=$((10 * U))
check 'an MPI program runs' mpiexec -n 4 pfmon --save="$run" -m ipc -- ./solver "$U"
check_match 'the report has its ranks, threads and metric' '4 ranks.* ipc +1\.00.*threads' "$(pfmon-report "$run")"
check_match '... from its own launch' 'mpich-[0-9]+-n4, the newest of 3' "$(pfmon-report "$run")"
check_equal 'the planted thread is found' 'rank 2 5' "$(largest thread) $(column 5 --by=thread)"

check 'a Fortran program runs' mpiexec -n 2 pfmon --save="$run" -e instructions -- ./solver-fortran
check_equal 'its planted thread is found' 'rank 1' "$(largest thread)"

# The two boxes count once and twice what is written, and the last rank writes it.
modprobe uncore_pmu
# shellcheck disable=SC2016 # for the inner shell
mpiexec -n 3 pfmon --save="$run" -e uncore_test/event=1/,instructions \
	-m 'mixed=[uncore_test/event=1/]/instructions' -- sh -c \
	'sleep 0.1; [ "$PMI_RANK" != 2 ] || echo "$U" >/sys/module/uncore_pmu/parameters/advance; sleep 0.2' 2>/dev/null
check_equal 'an uncore event is counted once on a host' '3 3 3 3' "$(spread)"
check_match "... and not divided by one rank's events" "whole host's events" \
	"$(jq -r '.metrics[0].reason' "$run"/*/rank-0.json)"
check_match '... by the first rank alone' '"events":\[\{"name":"uncore_test/event=1/","value":null' \
	"$(cat "$run"/*-n3/rank-1.json)"
check_match '... while each has its other events' ' instructions .* [0-9]\.[0-9]{2} ' "$(pfmon-report --by=rank "$run")"
rmmod uncore_pmu

mkdir "$TMPDIR/small"
mount -t tmpfs -o size=4k none "$TMPDIR/small"
cat /dev/zero >"$TMPDIR/small/filler" 2>/dev/null
refuses 'a full disk gives an error, and the results on the terminal' 'instructions.*No space left' \
	pfmon --save="$TMPDIR/small/run" -- true
check_equal '... and leaves no partial file' '' "$(find "$TMPDIR/small" -name '*.json')"
umount "$TMPDIR/small"

finish
