#!/bin/bash
# SPDX-License-Identifier: MIT
# Under SMT, Linux 7 counts cycles on general counters alone. One of those is still perf's.
# Runs on: smt

# shellcheck source=selftests/tap.sh
. ../tap.sh

cd "$TMPDIR" || exit
loop=("$OLDPWD/loop" 50000000)

taskset 1 pfmon -x, -o counts -e cycles -- "${loop[@]}"
check_range 'cycles are counted' 50e6 52e6 "$(cut -d , -f 1 counts)"

taskset 1 pfmon -o counts -e "$(printf 'cycles,%.0s' {1..11})cycles" -- \
	perf stat -x, -o beside -e instructions:Du -- "${loop[@]}"
check_range 'beside full sets of them, so is an event of perf' 50e6 52e6 \
	"$(sed -n 's/,.*instructions.*//p' beside)"
finish
