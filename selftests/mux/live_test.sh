#!/bin/bash
# SPDX-License-Identifier: MIT
# From the module through pfmon to pfmon-mux: estimates, intervals and traces.
# Runs on: exact
. ../tap.sh

workload=$PWD/workload
cd "$TMPDIR" || exit
many=$(yes instructions:u | head -n 24 | paste -sd,)
# The debug kernel's own code takes up much of a slice.
[ "$SELFTEST_KERNEL" = debug ] && slack=5 || slack=1

# json FILTER ARGUMENT...: pfmon's document, filtered.
json()
{
	pfmon --json --outfile=result "${@:2}" && jq -r "$1" result
}

# traced FILE: the sum of the deltas, and the number of threads.
traced()
{
	pfmon-mux --dump "$1" | awk -F, 'NR > 1 { sum += $6; n += !seen[$1]++ } END { printf "%.0f %d", sum, n }'
}

truth=$(json '.events[0].value' -e instructions:u --mux-trace=one --mux-policy=round-robin \
	--mux-slice=25us -- "$workload" calling)
check_equal 'a trace of one set adds up to its count' "$truth 1" "$(traced one)"

# A timer is late by up to 2 us, and by another amount on each run.
pfmon --outfile=/dev/null -e instructions:u --mux-trace=long --mux-policy=round-robin \
	--mux-slice=100us -- "$workload" short
check_range 'its slices have the length asked for' 99000 $((104000 * slack)) \
	"$(pfmon-mux --dump long | awk -F, 'NR > 1 { sum += $4 } END { print sum / (NR - 1) }')"

for seed in 1 2 3 4 5 6; do
	pfmon --json --outfile=seed$seed -e "$many" --mux-seed=$seed -- "$workload" calling
done
read -r error held < <(jq -rs --argjson truth "$truth" '[.[].events[]] |
	"\(map(.value / $truth - 1 | fabs) | 100 * add / length) " +
	"\(100 * (map(select(.low <= $truth and $truth <= .high)) | length) / length)"' seed?)
# The fewer counters a machine has, the more sets, and the less each sees.
sets=$(jq '[.events[].set] | max + 1' seed1)
check_range 'the default is close, in percent, on a program of many phases' \
	0 $((2 * sets * slack)) "$error"
check_range 'and its intervals hold the truth' 80 100 "$held"
check_range 'a replay predicts that error' 0.6 1.6 "$(pfmon-mux --format=csv --policy=offbeat \
	--events=24 --counters=$(((23 + sets) / sets)) one 2>&1 |
	awk -F, -v live="$error" 'END { print $6 / live }')"

raw=$(json '[.events[].raw] | add' -e "$many" --mux-trace=many -- dash -c '/bin/true; /bin/true; :')
check_equal 'a trace of many sets and processes adds up too' "$raw 3" "$(traced many)"

check_equal 'too few slices give nulls, and a warning inside the document' 'null null true' \
	"$(json '"\(.events[0].low) \(.events[0].high) \(.warnings | any(test("too few slices")))"' \
		-e "$many" --mux-policy=round-robin --mux-slice=1ms -- "$workload" shorter)"

pfmon --outfile=/dev/null --system-wide -e instructions:u --mux-trace=cpu -- "$workload" shorter
check_equal 'a CPU is traced as a negative thread' "$(seq -"$(nproc)" -1)" \
	"$(pfmon-mux --dump cpu | sed 1d | cut -d, -f1 | sort -nu)"

output=$(pfmon -e instructions:u --mux-trace=/dev/full -- true 2>&1)
check_match 'a full disk is an error' '^125 .*No space left' "$? ${output//$'\n'/ }"
check_match 'that does not cost the counts' '[0-9] +instructions:u' "$output"

finish
