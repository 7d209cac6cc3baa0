#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host
# What must not be added up, divided or compared as if it were alike.

# shellcheck source=selftests/report/common.sh
. ./common.sh

# rank NUMBER ARGUMENT...: one of two, in a launch that always has the same name.
rank()
{
	PMI_SIZE=2 PMI_RANK=$1 pfmon --save="$run" "${@:2}" 2>/dev/null
}

# launch UNITS RANK...
launch()
{
	for number in "${@:2}"; do rank "$number" -e "$EVENT" -- ../pfmon/work 'do' $(($1 * U)); done
}

for failure in '-- ./absent' '-o /absent/out -- true' '-m absent -- true'; do
	rm -rf "$run"
	# shellcheck disable=SC2086 # words
	rank 0 $failure
	launch 1 1
	launch 3 0 1
	check_equal "a rank that failed leaves no place to the next launch: $failure" '6 3 3 3' "$(spread)"
done
for number in 0 1; do rank $number -- ./absent; done
check_equal 'ranks that all failed are no launch' '6 3 3 3' "$(spread)"
launch 1 1
launch 2 1 0
check_equal 'nor is the place of a rank that never started filled later' '4 2 2 2' "$(spread)"

# edit RANK FILTER
edit()
{
	local file

	file=$(echo "$run"/*/"rank-$1.json")
	jq "$2" "$file" >"$out" && mv "$out" "$file"
}

# on_cpus RANK CPU...: as if it had counted these, and CPU n had done 2^n units.
on_cpus()
{
	edit "$1" "del(.threads) | .cpus = [($2) | {cpu: ., events: [pow(2; .) * $U]}] |
		([.cpus[].events[0]] | add) as \$sum | .events[0] |= (.value = \$sum | .raw = \$sum)"
}

rm -rf "$run"
for number in 0 1; do rank $number --cpu-list=0 -e cpu-clock -- true; done
check 'a CPU that two ranks counted is taken once' jq -e '.cpu.count == 1 and
	([.rank, .host, .cpu | .events[0].value] + [.rank.members[0].events[0].value] | unique | length) == 1' \
	<(pfmon-report --format=json --by=rank "$run")
rm -rf "$run"
launch 1 0 1
on_cpus 0 0,1
on_cpus 1 1,2
check_equal '... where lists overlap, and each rank keeps its own count' '7 3 4 6, 7 7 7 7, 7 1 2 4' \
	"$(spread), $(spread --by=host), $(spread --by=cpu)"
edit 1 '.host = "other"'
check_equal "... but another host's is another" 9 "$(column 2)"

# ratios VIEW: whether q is available in total, and for each member.
ratios()
{
	pfmon-report --format=json --by="$1" "$run" | jq -c "[.$1 | ., .members[] | .metrics[0].value != null]"
}

rm -rf "$run"
rank 0 -m "q=$EVENT/minor-faults" -- true
rank 1 -e "$EVENT" -- true
check_equal "a host has no ratio of different ranks' counts" '[false,false]' "$(ratios host)"
edit 1 '.host = "other"'
for number in 0 1; do edit $number '.events[].per_host = true'; done
check_equal "... nor a job of different hosts'" '[false,true,false]' "$(ratios host)"

# save NAME OPTION...
save()
{
	pfmon --save="$TMPDIR/$1" "${@:2}" -- true 2>/dev/null
}

# compare BEFORE AFTER: each row's name and note, or with FIELDS, those.
compare()
{
	pfmon-report --diff --format=csv "$TMPDIR/$1" "$TMPDIR/$2" 2>/dev/null | sed 1d | cut -d, -f"${FIELDS-1,6}"
}

save one -m "q=$EVENT/$EVENT"
save spaced -m "q = $EVENT / $EVENT"
save two -m "q=2*$EVENT/$EVENT"
save minor -m q=minor-faults
check_equal 'two metrics of one name are each compared with itself' \
	"q = $EVENT/$EVENT,1,1 q = 2*$EVENT/$EVENT,2,2" "$(FIELDS=1-3 compare one two | grep ^q | xargs)"
check_equal '... but spaces make no other' q,1,1 "$(FIELDS=1-3 compare one spaced | grep ^q)"
check_match "... and those that need each run's own events are marked" '^q,different expressions$' \
	"$(compare one minor)"

save user -e "$EVENT,task-clock" -m "q=$EVENT"
save kernel -k -e "$EVENT,task-clock"
check_equal 'other levels are marked, but for a clock' "$EVENT,different levels task-clock, q,different levels" \
	"$(compare user kernel | xargs)"
check_match '... in the table too' "$EVENT .*different levels" "$(pfmon-report --diff "$TMPDIR"/{kernel,user})"
jq 'del(.events[].levels)' "$TMPDIR"/user/*/rank-0.json >"$TMPDIR/older.json"
check_equal '... unless a file does not say' "$EVENT," "$(compare older.json kernel | head -1)"
rm -rf "$run"
rank 0 -e "$EVENT" -- true
rank 1 -k -e "$EVENT" -- true
check_match '... and ranks that differ in them are told' 'same levels in every rank' "$(pfmon-report "$run")"

finish
