#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: exact
# What needs core counters: levels, sets, estimates and their intervals.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

many=$(printf 'instructions,%.0s' {1..15})instructions
size=$((25 * U))
[ "$(uname -m)" = aarch64 ] && native=inst_retired || native=INSTRUCTIONS
[ "$SELFTEST_KERNEL" = debug ] && in_kernel=$((8 * U)) || in_kernel=$U

# field KEY: that member of each event in the JSON document.
field()
{
	sed -En "/^  \"events\"/,/^  \]/s/^ *\"$1\": ([^,]*),?$/\1/p" "$out"
}

sets()
{
	pfmon --json -o "$out" "$@" -- true
	field set | paste -sd' '
}

check_range 'a longer loop adds just its instructions' 999990 1000010 \
	$(($(count -- ./work-static 'do' 2000000) - $(count -- ./work-static 'do' 1000000)))
check_match 'the table names the module' 'instructions +perfmon$' "$(pfmon -- true 2>&1)"
check_match '... as does -I, with the reason' ' perfmon +[1-9][0-9]* +the module drives the core counters' \
	"$(pfmon -I)"
check_equal "perf's, libpfm4's and PAPI's spellings agree" 1 \
	"$(count -e "papi_tot_ins,$native" -- ./work 'do' "$U" | uniq | wc -l)"

printf '<ps_hwpc_eventlist class="PAPI"><ps_hwpc_event type="%s" name="%s"><ps_hwpc_event type="%s" name="%s">
	</ps_hwpc_eventlist>' preset PAPI_TOT_INS native "$native" >"$TMPDIR/list.xml"
check_equal "a PerfSuite list's preset and native names count too" '3 1' \
	"$(count -c "$TMPDIR/list.xml" -- ./work 'do' "$U" | uniq -c | awk -v u="$U" '{ print $1, int($2 / u) }')"

mapfile -t levels < <(count -e instructions,instructions --priv-levels=u,k,uk -- ./work-static 'do' $((10 * U)))
check_units '--priv-levels: user' 10 "${levels[0]}"
check_range '... kernel' 1000 "$in_kernel" "${levels[1]}"
check_range '... both' -5000 5000 $((levels[0] + levels[1] - levels[2]))
check_range '-k' 1000 "$in_kernel" "$(count -k -- ./work-static 'do' $((10 * U)))"

pfmon -x, -o "$out" -e instructions,context-switches -- ./work sleep 1 sleep 1 sleep 1
check_range "perf's kernel events are counted in the same run" 3 50 "$(sed -n '2s/,.*//p' "$out")"

truth=$(count -- ./work-static 'do' $size)
pfmon --json -o "$out" -e "$many" -- ./work-static 'do' $size
check_equal 'sixteen estimates, each near the truth with its raw count, coverage and interval' 16 "$(
	paste <(field value) <(field raw) <(field coverage) <(field low) <(field high) |
	awk -v t="$truth" '$1 > t * 0.97 && $1 < t * 1.03 && $3 < 0.6 && $2 > t * $3 * 0.9 &&
		$2 < t * $3 * 1.1 && $4 ~ /^[0-9]/ && $4 <= $1 && $1 <= $5' | wc -l)"
check_match 'the table has them too' '^ +[0-9,]+ +instructions +[0-9,]+ +[0-9.]+% +\+-[0-9.]+% +perfmon' \
	"$(pfmon -e "$many" --mux-policy=jitter --mux-slice=100us --mux-seed=1 -- ./work-static 'do' $((5 * U)) 2>&1)"

text=$(pfmon --mux-policy=round-robin --mux-slice=1s -e "$many" -- ./work-static 'do' "$U" 2>&1)
check_match 'a set that had no turn is not 0' 'not counted +instructions.*never had a turn' "$text"
check_match 'too few slices are said to be' 'unknown.*too few slices' \
	"$(pfmon --mux-policy=round-robin --mux-slice=3ms -e "$many" -- ./work-static 'do' "$U" 2>&1)"

truth=$(count -- ./work-static 'do' "$U")
pfmon --exact -x, -o "$out" -e "$many" -- ./work-static 'do' "$U"
check_equal '--exact estimates nothing' "16 $truth,100.00" "$(cut -d, -f1,5 "$out" | uniq -c | xargs)"

check_equal 'lists are packed' '0 0' "$(sets -e instructions -e cycles)"
check_equal 'with --switch-timeout each is a set' '0 1' "$(sets --switch-timeout=1 -e instructions -e cycles)"
refuses 'a group that cannot fit is refused before the run' 'counters' pfmon -e "{$many}" -- true
refuses 'an unknown policy' 'nonsense' pfmon --mux-policy=nonsense -e "$many" -- true
PMI_RANK=1 PMI_SIZE=2 pfmon --mux-trace=/dev/fd/3 -e "$many" -- ./work-static 'do' "$U" 3>"$out" 2>/dev/null
check_equal "a rank's trace can go to a descriptor, like its counts" PFMSLICE "$(head -c 8 "$out")"

# A cycle is an instruction here, so only operands of one set give exactly 1.
pfmon -x, -o "$out" --switch-timeout=1 -e instructions -e cycles -m ipc -- \
	./work-static 'do' "$U" spawn 3 'do' "$U"
check_range "a metric's operands share a set" 0.9999 1.0001 "$(awk -F, '$7 == "ipc" { print $6 }' "$out")"

check_match 'threads that end within a period are not passed over in silence' 'samples stand for only 2[0-9]%' \
	"$(pfmon -e cycles --long-smpl-periods=$U -- ./work-static 'do' $((U + U / 10)) \
		thread $((U * 9 / 10)) thread $((U * 9 / 10)) thread $((U * 9 / 10)) 2>&1)"

finish
