# SPDX-License-Identifier: MIT
# shellcheck shell=bash

# shellcheck source=selftests/pfmon/common.sh
. ../pfmon/common.sh

run=$TMPDIR/run

# column N [OPTION]...: of the first row of the run's CSV. Counts are in whole units.
column()
{
	local number=$1

	shift
	pfmon-report --format=csv "$@" "$run" 2>/dev/null | awk -F, -v n="$number" -v u="$U" \
		'NR == 2 { print n == 6 ? $n : int($n / u) }'
}

# spread [OPTION]...: total, minimum, mean and maximum.
spread()
{
	echo "$(column 2 "$@") $(column 3 "$@") $(column 4 "$@") $(column 5 "$@")"
}
