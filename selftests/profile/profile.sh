# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of profiles share.

# shellcheck source=selftests/tap.sh
. ../tap.sh

here=$PWD
sources=${SRCDIR-}/selftests/profile
cd "$TMPDIR" || exit
unset DEBUGINFOD_URLS

# A guest's cycles are its instructions. The host may have no counters, but runs faster.
if [ "$SELFTEST_PLACE" = host ]; then
	sampling=(-e cpu-clock --long-smpl-periods=100003)
	rounds=400000
elif [ "$SELFTEST_PLACE" = power ]; then
	# The emulated counters of POWER never interrupt.
	sampling=(-e cpu-clock --long-smpl-periods=20011)
	rounds=60000
else
	sampling=(-e cycles --long-smpl-periods=20011)
	rounds=60000
fi

# Enough for a program's loop to outweigh its start-up, which takes a busy host any time.
[ "$SELFTEST_PLACE" = host ] && few_rounds=$rounds || few_rounds=$((rounds / 10))

# record RUN [OPTION]... -- COMMAND...: what pfmon says goes to RUN.log.
record()
{
	local run=$1

	shift
	rm -rf "$run"
	pfmon "${sampling[@]}" --save="$run" "$@" 2>"$run.log" || cat "$run.log" >&2
}

# folded [OPTION]... RUN: heaviest first.
folded()
{
	pfmon-report --format=folded "$@" 2>/dev/null | awk '{ print $NF "\t" $0 }' | sort -rn | cut -f 2-
}

# hottest [OPTION]... RUN: the heaviest stack.
hottest()
{
	folded "$@" | sed -n '1s/ [0-9]*$//p'
}

# share_of ENDING: of the folded stacks on standard input, the percentage that end so.
share_of()
{
	awk -v ending=";$1" '{
		weight = $NF
		all += weight
		sub(/ [0-9]+$/, "")
		stack = ";" $0
		if (substr(stack, length(stack) - length(ending) + 1) == ending)
			part += weight
	} END { printf "%.2f\n", all ? 100 * part / all : -1 }'
}

# line_of TEXT FILE
line_of()
{
	grep -nF -m 1 -- "$1" "$2" | cut -d : -f 1
}

plant()
{
	python3 "$here/plant.py" "$@"
}
