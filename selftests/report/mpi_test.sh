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

mkdir "$TMPDIR/small"
mount -t tmpfs -o size=4k none "$TMPDIR/small"
cat /dev/zero >"$TMPDIR/small/filler" 2>/dev/null
refuses 'a full disk gives an error, and the results on the terminal' 'instructions.*No space left' \
	pfmon --save="$TMPDIR/small/run" -- true
check_equal '... and leaves no partial file' '' "$(find "$TMPDIR/small" -name '*.json')"
umount "$TMPDIR/small"

finish
