#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host power
# Saving and merging, with the variables that each launcher sets.

# shellcheck source=selftests/report/common.sh
. ./common.sh

work=../pfmon/work

# rank LAUNCHER JOB RANK SIZE COMMAND...
rank()
{
	local launcher=$1 job=$2 rank=$3 size=$4 variables

	shift 4
	case $launcher in
	openmpi) variables=(OMPI_COMM_WORLD_{RANK="$rank",LOCAL_RANK="$rank",SIZE="$size"}
			    PMIX_NAMESPACE="$job" PMIX_RANK="$rank" SLURM_{PROCID=0,STEP_ID=0}) ;;
	mpich) variables=(PMI_{RANK="$rank",SIZE="$size"} MPI_LOCALRANKID="$rank") ;;
	slurm) variables=(SLURM_{PROCID="$rank",LOCALID="$rank",JOB_ID=7,STEP_ID="$job",STEP_NUM_TASKS="$size"}) ;;
	pmix) variables=(PMIX_{RANK="$rank",NAMESPACE="a/b@$job"}) ;;
	esac
	env "${variables[@]}" "$@"
}

# launch LAUNCHER JOB UNITS...: a rank for each, all at once.
launch()
{
	local launcher=$1 job=$2 number=0 units

	shift 2
	for units; do
		rank "$launcher" "$job" $number $# pfmon --save="$run" -e "$EVENT,task-clock" \
			-m "units=$EVENT/$U" -- $work 'do' "$U" thread $(((units - 1) * U)) 2>/dev/null &
		number=$((number + 1))
	done
	wait
}

for launcher in openmpi mpich pmix slurm; do
	rm -rf "$run"
	launch $launcher 1 2 2 6 2
	check_equal "$launcher: total, minimum, mean and maximum" '12 2 3 6' "$(spread)"
done
check_equal 'the columns' event,total,min,mean,max,imbalance "$(pfmon-report --format=csv "$run" | head -1)"
check_range 'the imbalance' 1.9 2 "$(column 6)"
by_thread check_equal 'by thread' '12 1 1 5' "$(spread --by=thread)"
check_equal 'one rank' '6 6 6 6' "$(spread --rank=2)"
text=$(pfmon-report "$run")
check_match 'the table names the largest rank' "^ +$EVENT .* 1\.9[0-9] +rank 2 +perf$" "$text"
by_thread check_match '... and thread' "^ +$EVENT .* rank 2 work-[0-9]+$" "$text"
check_match '... and has the saved metric' '^ +units +12\.' "$text"
check_match 'a metric can be defined afterwards' '^twice,24\.[0-9]+,4\.' \
	"$(pfmon-report --format=csv -m "twice=2*$EVENT/$U" "$run")"
check 'JSON lists the members' jq -e '.rank.count == 4 and .rank.members[2].name == "rank 2" and
	([.rank.members[].events[0].value] | add) == .rank.events[0].value' \
	<(pfmon-report --format=json --by=rank "$run")

old=$(echo "$run"/*)
launch slurm 1 3 3 3 3
launch slurm 0 4 4 4 4
check_equal 'no launch overwrites another, even of the same name' 12 "$(find "$run" -name '*.json' | wc -l)"
touch "$old" "$old"/*
check_equal 'the newest is read' '16 4 4 4' "$(spread)"
check_match '... and said to be' 'the newest of 3 launches' "$(pfmon-report "$run")"
pfmon --save="$run" -- ./absent 2>/dev/null
check_equal 'a command that cannot be run is no launch' '16 4 4 4' "$(spread)"
check_match '--diff' "^$EVENT,2[0-9]{4},3[0-9]{4},[0-9]{4},3[23]\.[0-9]+,,$" \
	"$(pfmon-report --diff --format=csv "$old" "$run" 2>/dev/null)"
check_match '... as a table' '^ +units +12\.[0-9]+ +16\.[0-9]+ +\+[34]\.[0-9]+ +\+3[23]\.[0-9]+%' \
	"$(pfmon-report --diff "$old" "$run")"

# edit RANK FILTER
edit()
{
	jq "$2" "$run/rank-$1.json" >"$out" && mv "$out" "$run/rank-$1.json"
}

run=$old
edit 2 '.host = "other"'
edit 3 '.host = "other"'
check_equal 'by host' '12 4 6 8' "$(spread --by=host)"
for number in 0 1 2 3; do edit $number '.events[0].per_host = true'; done
check_equal 'what counts a whole host is taken once from each' '8 2 4 6' "$(spread)"

# mixed OPTION...: is there a ratio of a host's event to a rank's, in total and for each member?
mixed()
{
	pfmon-report --format=json -m "mixed=$EVENT/task-clock" "$@" "$run" |
		jq -c '[.rank, .host | select(.members) | ., .members[] | .metrics[0].value != null]'
}

check_equal '... and is mixed with no one rank' '[true,false,false,false,false]' "$(mixed --by=rank)"
check_equal '... even alone' '[false,false]' "$(mixed --by=host --rank=0)"
check_equal "... but with all of the host's" '[true,true,true]' "$(mixed --by=host)"
for number in 0 1 2 3; do
	edit $number ".events[0].per_host = false |
		.regions = [{name: \"=a,b\", pid: 1, tid: 1, calls: 2, events: [$((number * U)), 0], exclusive: [1, 0]}]"
done
check_equal 'by region' "$EVENT,12000,0,3000,6000,2,\"'=a,b\"" \
	"$(pfmon-report --format=csv --by=region "$run" | sed -n 2p)"
edit 3 '.regions[0].events[0] = [null, null, null, null, 0, 0]'
check_match "a region's total that lacks a thread is told" "region '=a,b', $EVENT was counted in only 3 of 4 threads" \
	"$(pfmon-report --by=region "$run")"
check_match 'any one view names the source' "^ +$EVENT .* perf$" "$(pfmon-report --by=host "$run")"
refuses "another rank's file" 'no results of rank 1' pfmon-report --rank=1 "$run/rank-2.json"
edit 1 '.events |= reverse | del(.threads, .regions)'
check_equal 'events are matched by name' '12 2 3 6' "$(spread)"
edit 0 '.events[0].value = null'
check_equal '"not counted" is not a minimum of 0' '10 2 3 6' "$(spread)"
check_match '... and is told' 'counted in only 3 of 4 ranks' "$(pfmon-report "$run")"

# ratio: its total.
ratio()
{
	pfmon-report -m "ratio=$EVENT/task-clock" "$run" | grep -m 1 '^ *ratio'
}

check_match "a ratio of different ranks' totals is none" 'not available.*same ranks' "$(ratio)"
edit 3 '.events[1].value = null'
check_match '... even of as many' 'not available.*same ranks' "$(ratio)"
edit 3 '.events[0].value = null'
edit 0 '.events[1].value = null'
check_match '... but one of the same ranks is' 'ratio +[0-9]' "$(ratio)"

rm "$run/rank-0.json" "$run/rank-3.json"
truncate -s 200 "$run/rank-1.json"
check_equal 'the rest is reported' '6 6 6 6' "$(spread)"
check_match 'missing and damaged ranks are named' 'missing: ranks 0, 3,.*damaged: rank 1 ' "$(pfmon-report "$run")"
check_match '... beside CSV too' 'missing: ranks 0, 3' "$(pfmon-report --format=csv "$run" 2>&1 >/dev/null)"
edit 2 '.version = 2'
refuses 'a later version' 'needs a newer pfmon-report' pfmon-report "$run/rank-2.json"
edit 2 '.version = 1 | .threads[0].events = [-1]'
refuses 'a wrong field' '"events" is missing or wrong' pfmon-report "$run/rank-2.json"
refuses 'a foreign file' 'not JSON' pfmon-report $work
refuses 'a directory without results' 'no results in' pfmon-report ../pfmon

run=$TMPDIR/more
rank slurm 1 0 2 pfmon --save="$run" -- true 2>/dev/null
rank slurm 1 1 2 pfmon --save="$run" -- $work signal-parent 9 2>/dev/null
check_match 'a rank that was killed is missing' 'missing: rank 1,' "$(pfmon-report "$run")"
for number in 0 1; do rank mpich 1 $number 2 pfmon -o "$TMPDIR/own" -- true 2>/dev/null; done
check '--outfile is one file for each rank' test -s "$TMPDIR/own.0" -a -s "$TMPDIR/own.1"
refuses '--exact in a launcher' 'in front of the launcher' rank mpich 1 0 2 pfmon --exact -- true
refuses '--repeat in a launcher' 'in front of the launcher' rank slurm 1 0 2 pfmon --repeat=2 -- true
check '... but a rank that is alone can' rank slurm 1 0 1 pfmon --repeat=2 -- true
check "a batch script's shell is no rank" env SLURM_PROCID=0 SLURM_NTASKS=4 pfmon --repeat=2 -- true
ln -s /bin/true "$TMPDIR/srun"
ln -s /bin/true "$TMPDIR/mpiexec"
refuses 'srun, whose tasks are out of reach' 'put pfmon after it' pfmon -- "$TMPDIR/srun"
check_match 'mpiexec may use it in a Slurm job' 'had Slurm start are not in these counts' \
	"$(SLURM_JOB_ID=7 pfmon -- "$TMPDIR/mpiexec" 2>&1)"
check_equal '... but not outside one' 0 "$(env -u SLURM_JOB_ID pfmon -- "$TMPDIR/mpiexec" 2>&1 | grep -c Slurm)"

check_equal 'a file of version 1, from an arm64 machine, has its totals' \
	"$(jq -c '[.events[] | [.name, .value, .raw, .low, .high, .source]]' version-1.json)" \
	"$(pfmon-report --format=json version-1.json | jq -c '[.rank.events[] | [.name, .value, .raw, .low, .high, .source]]')"
check_equal '... its threads' "$(jq -c '[.threads[] | select(.tid > 0) | .events[0][0:4]]' version-1.json)" \
	"$(pfmon-report --format=json --by=thread version-1.json | jq -c '[.thread.members[].events[0] | [.value, .raw, .low, .high]]')"
check_match '... and its metric' '^ +ipc +1\.000 +\+-2\.27%' "$(pfmon-report version-1.json)"

finish
