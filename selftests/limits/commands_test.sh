#!/bin/bash
# SPDX-License-Identifier: MIT
# The commands at each limit of Documentation/limits.md, and just past it.
# Runs on: host

# shellcheck source=selftests/pfmon/common.sh
. ../pfmon/common.sh

here=$PWD
cd "$TMPDIR" || exit

# limit NAME ALLOWED PAST REGEX COMMAND...: the number takes the place of each @ in COMMAND.
limit()
{
	local name=$1 allowed=$2 past=$3 regex=$4

	shift 4
	check "$name: $allowed" "${@//@/$allowed}"
	refuses "$name: not $past" "$regex" "${@//@/$past}"
}

plan()
{
	pfmon --check-events-only "$@"
}

events()
{
	yes page-faults | head -n "$1" >list
	plan -c list
}

long_name()
{
	plan -e "$(printf 'software/config=%0*d/' $(($1 - 17)) 2)"
}

# padded OPTION BYTES LINE
padded()
{
	{ echo "$3"; yes '#'; } | head -c "$2" >padded
	plan "$1" ./padded
}

group()
{
	yes 'x = 1' | head -n "$1" >group
	plan -m ./group
}

metrics()
{
	seq -f 'x%g = 1' 2 "$1" >group
	plan -m ./group -m x1=1
}

expression()
{
	plan -m "x=$(printf '%0*d' "$1" 0)"
}

operands()
{
	plan -m "x=$(seq -f 'e%g' -s + "$1")"
}

limit events 16384 16385 'more than 16384 events' events @
limit "an event's name" 511 512 'longer than 511' long_name @
limit 'an event list' 1048576 1048577 'larger than 1 MiB' padded -c @ page-faults
limit 'a file of metrics' 1048576 1048577 'larger than 1 MiB' padded -m @ x=1
limit 'lines of a group' 1000 1001 'more than 1000 metrics' group @
limit metrics 1000 1001 'more than 1000 metrics' metrics @
limit 'an expression' 1000 1001 'longer than 1000' expression @
limit operands 12 13 'more than 12 events' operands @
limit --repeat 1000000 1000001 'from 1 to 1000000' plan --repeat=@
limit --print-interval 1000us 999us 'at least 1 ms' plan --print-interval=@
limit 'a period' 9223372036854775807 9223372036854775808 'to 9223372036854775807' \
	pfmon -e page-faults --long-smpl-periods=@ -- true
limit 'a copy of the stack' 61440 61441 'to 61440' pfmon -e page-faults --call-graph=dwarf,@ -- true
limit 'a ring' 4194304 4194305 'smpl-entries.*256 MiB.*at most 4194304' plan --sample --smpl-entries=@
refuses 'CPU 8191 is looked for' 'CPU 8191 is offline or does not exist' plan --cpu-list=8191
refuses '... and 8192 is not' 'numbers up to 8191' plan --cpu-list=8192

# The regions' tests fill this file, under ulimit -f.
# shellcheck disable=SC2016 # the command's own variables
check_equal 'the room for regions' $((4 << 30)) "$(pfmon --regions -e page-faults -- \
	sh -c 'fd=${PFMON_REGIONS#*:}; stat -L -c %s /proc/self/fd/${fd%:*}' 2>/dev/null)"

# saved FILTER: reports a result that jq has changed.
saved()
{
	jq -c "del(.threads, .intervals) | $1" "$here/../report/version-1.json" >saved.json
	pfmon-report --format=csv saved.json
}

limit 'saved events' 16384 16385 'more than 16384 events' saved '.events = [.events[0] + {name: "e\(range(@))"}]'
limit 'saved metrics' 1000 1001 'more than 1000 metrics' saved '.metrics = [{name: "x\(range(@))", expression: "1"}]'

rank_of()
{
	PMIX_RANK=$1 pfmon --json -e page-faults -- true 2>&1 | jq .rank
}

check_equal 'ranks' '2147483646 null' "$(rank_of 2147483646) $(rank_of 2147483647)"
PMIX_RANK=2147483646 pfmon --save=run -e page-faults -- true 2>/dev/null
check_match 'the last rank is reported' 'missing: ranks 0-2147483645,' "$(pfmon-report run)"

# deep_profile FRAMES
deep_profile()
{
	pfmon --save=deep -e page-faults --long-smpl-periods=1 -- true
	set -- "$1" "$(echo deep/*/*.profile)"
	jq -c ".stacks = [range($1) | ., 0] | .tallies = [$1, 0, 0, 1, 1]" "$2" >profile
	mv profile "$2"
	pfmon-report --view=top-down deep && rm -r deep
}

limit 'frames, with the two marks of a cut' 512 513 'damaged, in "stacks"' deep_profile @

# perf_data SAMPLES: the file's first bytes, which are written once its size is known.
perf_data()
{
	pfmon --save=many -e page-faults --long-smpl-periods=1 -- true
	set -- "$1" "$(echo many/*/*.profile)"
	jq -c ".tallies = [1, 0, 0, 1, 1, 2, 0, 0, $1 - 1, $1 - 1]" "$2" >profile
	mv profile "$2"
	pfmon-report --format=perf many | head -c 8 | grep -q PERFILE2 || return "${PIPESTATUS[0]}"
	rm -r many
}

limit 'samples in a perf.data' 1000000000 1000000001 'at most 1,000,000,000 samples' perf_data @

# trace NANOSECONDS [COUNT]: of one slice.
trace()
{
	python3 -c 'import struct, sys
ns, count = map(int, sys.argv[1:])
sys.stdout.buffer.write(b"PFMSLICE" + struct.pack("<4Ic2I3Q2I2Q", 1, 1, 0, 1, b"e",
	0, 1, 0, ns, count, 2**32 - 1, 0, 1, ns))' "$1" "${2:-5}"
}

replay()
{
	pfmon-mux --policy=round-robin --runs=1 "$@" <(trace 100000)
}

total()
{
	pfmon-mux --policy=round-robin --runs=1 --slice=100000s <(trace $((2 ** 52)) "$1")
}

dump()
{
	pfmon-mux --dump <(trace "$1")
}

limit --counters 16 17 'from 1 to 16' replay --counters=@
limit --events 8192 8193 '4096 sets' replay --counters=2 --events=@
limit --slice 20000ns 19999ns 'least, 20us' replay --slice=@
limit --switch-cost 10000ns 10001ns 'at most 10us' replay --switch-cost=@
limit --runs 100000 100001 'from 1 to 100000' replay --runs=@
limit parameters 0,0,0,0 0,0,0,0,0 'more than 4 parameters' replay --policy=round-robin:@
limit "a trace's length" $((2 ** 53 - 1)) $((2 ** 53)) 'impossible length' dump @
limit "an event's total, as a double" 9223372036854775808 9223372036854777856 'more than 2\^63' total @
refuses 'slices in a replay' 'over 1,000,000,000 slices' \
	pfmon-mux --slice=20us <(trace $((20000 * 1000000001)))

finish
