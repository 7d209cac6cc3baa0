#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: exact
# A program that monitors itself runs under pfmon. Both are right, or it is told why not.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

many=$(printf 'instructions,%.0s' {1..15})instructions
size=$((10 * U))
# The debug kernel's own code takes up much of a slice.
[ "$SELFTEST_KERNEL" = debug ] && error=$((size * 15 / 100)) || error=$((size * 3 / 100))

# nest NAME OUTER INNER [VARIABLE=VALUE]: checks pfmon's count, and sets "inner" to what the program said.
nest()
{
	inner=$(pfmon -x, -o "$out" --mux-seed=1 -e "$2" -- env "${@:4}" ./self "$3" $size)
	check_range "$1: pfmon is right" $((size - error)) $((size * 107 / 100 + error)) \
		"$(head -n 1 "$out" | cut -d, -f1)"
}

nest 'one event each' instructions instructions
check_range '... and so is the program' $size $((size + 1500)) "${inner% perfmon}"

nest 'the program has sets that take turns' instructions "$many"
check_range '... and so is its estimate' $((size - error)) $((size + error)) "${inner% perfmon}"

nest 'its set needs every counter' instructions "{${many#*,*,*,*,*,*,}}"
check_match '... and it is told who has the rest' 'does not fit .*other monitors' "$inner"

nest 'pfmon has every counter' "$many" instructions
check_match '... and the program is told so' 'no counter .*is free for the (perfmon )?module' "$inner"

nest 'the program may use perf' "$many" instructions PFMON_SOURCE=any
check_range "... and is right on perf's counter" $size $((size + 1500)) "${inner% perf}"

finish
