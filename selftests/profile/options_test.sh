#!/bin/bash
# SPDX-License-Identifier: MIT
# pfmon's sampling options.
# Runs on: host power

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

program=("$here/program-static" "$rounds")

said() { pfmon "$@" 2>&1; }
rows() { grep -c ' program-static$'; }

if [ "$SELFTEST_PLACE" = power ]; then
	skip '--sample and -g find an event by themselves' 'emulated cycles never interrupt'
else
	check_match '--sample finds an event by itself' \
		$'samples [1-9][0-9]* lost [0-9] throttled 0\n.* in_program ' "$(said --sample -- "${program[@]}")"
	check_match '-g alone samples too' 'total%' "$(said -g -- "${program[@]}")"
fi
check_match 'a short period turns sampling on' 'period 200,003' \
	"$(said -e cpu-clock --short-smpl-periods=200003 -- true)"
check_equal 'an event without a period is only counted' task-clock \
	"$(said -e cpu-clock,task-clock --long-smpl-periods=,200003 -- true | sed -n 's/^ *\(.*\): period.*/\1/p')"
check_match 'no samples are said to be none' 'cpu-clock took no samples' \
	"$(said -e cpu-clock --long-smpl-periods=100000000000 -- true)"
check_equal '--smpl-show-top' 1 "$(said "${sampling[@]}" --smpl-show-top=1 -- "${program[@]}" | rows)"
check_equal '--smpl-cum-threshold' 1 "$(said "${sampling[@]}" --smpl-cum-threshold=40 \
	--smpl-per-function --resolve-addresses -- "${program[@]}" | rows)"
check_equal '--smpl-outfile takes the profile' 0 \
	"$(said "${sampling[@]}" --smpl-outfile=kept -- "${program[@]}" | rows)"
check_match 'and has it' ' in_program ' "$(cat kept)"
for option in --outfile --smpl-outfile; do
	for path in /dev/stdout /dev/fd/1 shared; do
		pfmon "${sampling[@]}" "$option=$path" -- echo precious >shared 2>/dev/null
		check_match "$option=$path keeps the command's output" $'^precious\n.*samples [0-9]' "$(cat shared)"
	done
done
pfmon "${sampling[@]}" -x, -o shared --smpl-outfile=shared -- true 2>/dev/null
check_match 'counts and profile can replace one file' $'^[0-9.]+,msec,cpu-clock,[^\n]*\nsamples ' "$(cat shared)"
pfmon "${sampling[@]}" --json -o counts.json -- "${program[@]}" 2>printed
check 'a profile stays out of JSON counts' jq -e .events counts.json
check_match 'and is printed beside them' ' in_program ' "$(cat printed)"
check_equal "the command's output and status pass through" 'out 3' \
	"$(pfmon --sample -- sh -c 'printf out; exit 3' 2>/dev/null; echo " $?")"

# The command stops pfmon, so that nothing empties a ring of a few samples, or of one page.
# Each CPU has its own, so the run is long enough to fill several.
# shellcheck disable=SC2016
check_match 'lost samples are counted, and warned of' 'lost [1-9][0-9].*were lost or throttled' \
	"$(said "${sampling[@]}" --smpl-entries=16 -- \
		sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID; sleep 0.02; "$1" 40000' sh \
		"$here/program-static" $((4 * rounds * $(getconf PAGESIZE) / 4096)))"

while IFS='|' read -r options message; do
	# shellcheck disable=SC2086
	check_match "refused: $options" "$message" "$(said $options -- touch ran)"
done <<-'EOF'
	--long-smpl-periods=ten|--long-smpl-periods: 'ten' is not a whole number
	-e cpu-clock --long-smpl-periods=1000,1000|periods for 2 events, but only 1
	--sample --smpl-periods-random=0xff:x|'x' is not a whole number
	--call-graph=lbr|not fp, dwarf or dwarf,BYTES
	--smpl-show-top=5|--smpl-show-top is for sampling
	--sample --smpl-cum-threshold=101|not a percentage
	--sample --repeat=2|a profile is of one run
	--sample --smpl-outfile=no/such/file|cannot write no/such/file
EOF
check 'before the command ran' test ! -e ran

finish
