#!/bin/bash
# SPDX-License-Identifier: MIT
# pfmon-mux, and through it the policies and the intervals, on simulated traces.
# Runs on: host

# shellcheck source=selftests/pfmon/common.sh
. ../pfmon/common.sh

here=$PWD
cd "$TMPDIR" || exit
programs='phased restless short at-slice near-slice at-round at-4ms at-24ms bursty spiky sleeping threads'
for program in $programs; do
	"$here/simulate" "$program" >"./$program" 2>"$program.totals"
done

# figure COLUMN ARGUMENT...: that column of each row, for 24 events on 5 counters.
figure()
{
	pfmon-mux --format=csv --switch-cost=0 --events=24 --counters=5 "${@:2}" |
		awk -F, -v name="$1" 'NR == 1 { while ($++i != name) {} } NR > 1 { print $i }'
}

mean()
{
	awk '{ sum += $1 } END { print sum / NR }'
}

# over_suite COLUMN ARGUMENT...
over_suite()
{
	for program in $programs; do
		figure "$@" "$program"
	done | mean
}

# refused NAME REGEX ARGUMENT...
refused()
{
	refuses "$1" "$2" pfmon-mux "${@:3}"
}

# patched OFFSET BYTES: a copy of a good trace with those bytes changed.
patched()
{
	cp short patched
	printf '%b' "$2" | dd of=patched bs=1 seek="$1" conv=notrunc status=none
	echo patched
}

check_equal 'the slices add up to what the program did' "$(<threads.totals)" \
	"$(pfmon-mux --dump threads |
		awk -F, 'NR > 1 { sum[$5] += $6 } END { for (e in sum) print e, sum[e] }' | sort)"
check_match 'a reused id is a new thread' 'threads 251;' "$(pfmon-mux threads)"
check_equal 'with counters enough, no policy errs' 0 "$(figure worst --events=5 threads | mean)"
check_range 'five sets get a fifth of the time each' 19.9 20.2 \
	"$(figure coverage --policy=offbeat phased)"
check_range 'the cost is the switches times their price' 2.03 2.05 \
	"$(figure cost --policy=round-robin --slice=100us --switch-cost=2us phased)"
check_equal 'which may be 0 in any unit' 0.0000 "$(figure cost --policy=offbeat --switch-cost=0us short)"

# A set sees one sixth of the loop for ever: 8 stores in 16, where the mean is 2.75.
check_range 'round robin locks onto a loop as long as its round' 100 191 \
	"$(figure worst --policy=round-robin --events=30 at-round)"
for policy in offbeat shuffle jitter; do
	check_range "$policy does not" 0 7 "$(figure error --policy=$policy --events=30 at-round)"
done
check_range 'and the default soon samples it evenly' 0 1 \
	"$(figure error --policy=offbeat --events=30 --runs=400 at-round)"
check_range 'threads too short to see every set are estimated' 0 4.5 \
	"$(figure error --policy=offbeat threads)"
sed 's/(set ? 1/(set || schedule->age > 40000000 ? 1/' \
	"$SRCDIR/Documentation/examples/policy/favour.c" >fickle.c
check_range 'when shares change, the trapezoid stays right and scaling does not' 0 0.4 \
	"$(figure error --policy-file=fickle.c --estimator=trapezoid,scale phased |
		paste -s | awk '{ print $1 / $2 }')"
check_range 'the default errs little over the suite' 0 2.5 "$(over_suite error --policy=offbeat)"
check_range 'its intervals hold the truth over 200 seeds' 92 99 \
	"$(over_suite held --policy=offbeat --runs=200)"
check_range 'and are not needlessly wide' 1.5 3 "$(over_suite width --policy=offbeat --runs=200)"
check_equal 'too few slices give no interval' '' "$(figure held --policy=round-robin --slice=2ms short)"
check_equal 'an event never counted is wholly wrong' 100.0000 \
	"$(figure worst --policy=round-robin --slice=1s at-slice)"

"$here/simulate" long 200000 >./long 2>/dev/null
check_range 'a long run costs little' 0 0.3 \
	"$(pfmon-mux --format=csv --policy=offbeat long | awk -F, 'END { print $NF }')"
check_equal 'a seed repeats a replay' "$(figure error --seed=7 short)" "$(figure error --seed=7 short)"
check_equal 'each combination has a row' 24 "$(pfmon-mux --format=csv --policy=jitter:640,1ms,30 \
	--policy=variance --slice=50us,1ms --counters=1,2 --per-event short | grep -c trapezoid)"
check_match 'a trace may come through a pipe' 'slices 1,500,' "$(pfmon-mux - < <(cat short))"

# The first event's name, "branches", is at byte 24.
plot_is_xml()
{
	pfmon-mux --format=svg --per-event --policy=offbeat --slice=50us,1ms \
		"$(patched 24 '=<a&>\001\377"')" | python3 -c '
import sys, xml.etree.ElementTree as tree
root = tree.parse(sys.stdin).getroot()
assert len(root.findall(".//{*}circle")) == 6
assert any("=<a&>" in text for text in root.itertext())'
}
check 'a plot is XML, whatever the names' plot_is_xml
check_match 'a name is no formula in CSV' "'=<a&>" "$(pfmon-mux --format=csv --per-event patched)"

# Made byte by byte, so that it stays readable whatever becomes of the writer.
{
	printf 'PFMSLICE\1\0\0\0\2\0\0\0' && printf '\0\0\0\0\1\0\0\0a' && printf '\1\0\0\0\1\0\0\0b'
	printf '\0\0\0\0\7\0\0\0' && printf '\0\0\0\0\0\0\0\0' && printf '\0\0\1\0\0\0\0\0'
	printf '\52\0\0\0\0\0\0\0'
	printf '\1\0\0\0\7\0\0\0' && printf '\0\0\1\0\0\0\0\0' && printf '\0\0\2\0\0\0\0\0'
	printf '\0\1\0\0\0\0\0\0'
	printf '\377\377\377\377\0\0\0\0' && printf '\2\0\0\0\0\0\0\0' && printf '\0\0\6\0\0\0\0\0'
} >version1
check_equal 'version 1 is read' $'7,0,0,65536,a,42\n7,1,65536,131072,b,256' \
	"$(pfmon-mux --dump version1 | tail -n +2)"
check_match 'a multiplexed trace is replayed with a warning' 'itself multiplexed' \
	"$(pfmon-mux version1 2>&1)"
check_match 'and so is one that lost slices' 'only 50% of the run' "$(pfmon-mux version1 2>&1)"

every_cut_is_noticed()
{
	for ((size = 1; size < $(stat -c %s version1); size++)); do
		head -c "$size" version1 | pfmon-mux - 2>&1 | grep 'cut short' || return
	done
}
check 'a cut anywhere is noticed' every_cut_is_noticed

no_damage_crashes()
{
	for ((offset = 0; offset < $(stat -c %s version1); offset++)); do
		cp version1 damaged
		printf '\200' | dd of=damaged bs=1 seek="$offset" conv=notrunc status=none
		timeout 10 pfmon-mux damaged
		[[ $? == @(0|125) ]] || return
	done
}
check 'a bad byte anywhere neither crashes nor hangs it' no_damage_crashes

refused 'an empty file' 'is empty' /dev/null
refused 'a foreign file' 'is not a trace' "$here/simulate"
refused 'an endless one' 'is not a trace' /dev/zero
refused 'a missing one' 'No such file' nothing
refused 'a later version' 'version 2, and' "$(patched 8 '\2')"
refused 'two traces in one file' 'damaged' <(cat short short)
refused 'an unknown policy' "no policy 'best'" --policy=best short
refused 'a parameter past its limit' 'too large' --policy=jitter:,,101 short
refused 'a parameter too many' 'too many' --policy=round-robin:1 short
refused 'a slice below the least' '20us' --slice=5us short
refused 'too many sets' '4096 sets' --events=5000 short
check_match 'a full disk' 'No space left' "$(pfmon-mux short 2>&1 >/dev/full)"

cp "$SRCDIR/kmod/policy/jitter.c" 'my policy.c'
check_equal "a user's copy of a policy gives the same figures" \
	"$(figure error --policy=jitter bursty)" "$(figure error --policy-file='my policy.c' bursty)"
check_equal 'absurd answers are bounded' \
	"$(figure error --policy=round-robin --slice=20us short)" \
	"$(figure error --policy-file="$SRCDIR/selftests/mux/absurd.c" short)"
sed 's|mean / 100|mean * 0.01|' 'my policy.c' >floating.c
refused 'a policy with floating point' 'cannot (compile|load)' --policy-file=floating.c short
echo 'int x;' >none.c
refused 'a file with no policy' 'has no policy' --policy-file=none.c short
sed 's|"jitter",|"two words",|' 'my policy.c' >misnamed.c
refused 'a policy that the module would refuse' 'would refuse' --policy-file=misnamed.c short
check_equal 'compiling leaves nothing behind' '' "$(find . -name 'pfmon-mux-*')"

finish
