# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# The same cases run on page faults where perf must serve them, and on
# instructions where the module does. Work is sized in units of $U of $EVENT.

# shellcheck source=selftests/tap.sh
. ../tap.sh

if [ "${PFMON_SOURCE-}" = perfmon ]; then
	export EVENT=instructions U=4000000
else
	export EVENT=page-faults U=2000
fi
out=$TMPDIR/out

# count OPTION... -- COMMAND...: the total of $EVENT.
count()
{
	: >"$out"
	pfmon -x, -o "$out" -e "$EVENT" "$@" >/dev/null 2>"$TMPDIR/errors"
	cut -d, -f1 "$out"
}

# by_thread CHECK NAME ARGUMENT...: a case that needs each thread's own count,
# which perf gives on few kernels.
by_thread()
{
	if [[ $(pfmon --per-thread -e "$EVENT" -- ../pfmon/work thread 1 2>&1) == *'threads apart'* ]]; then
		skip "$2" 'this kernel does not tell threads apart'
	else
		"$@"
	fi
}

# check_units NAME UNITS GOT: that much work, and a little for starting up.
check_units()
{
	check_range "$1" $(($2 * U)) $(($2 * U + U / 5)) "$3"
}

# refuses NAME REGEX COMMAND...: it fails with pfmon's own status and that message.
refuses()
{
	local name=$1 regex=$2 message

	shift 2
	message=$("$@" 2>&1)
	check_match "$name" "^125 .*$regex" "$? $message"
}
