#!/bin/bash
# SPDX-License-Identifier: MIT
# What the markers do, with page faults as the known truth.
# Runs on: host power
# shellcheck disable=SC2154
. ../tap.sh
. ./rows.sh

faults()
{
	measure -e page-faults -- ./faults "$@"
}

check_equal 'without pfmon the markers do nothing' '0 0 0' "$(./faults unmatched 2>&1)"
check_equal 'nor with a variable that pfmon has left behind' '0 0 0' \
	"$(PFMON_REGIONS=$$:1:abc ./faults unmatched 2>&1)"

faults nest
check_equal 'an outer region, with and without the inner one' '1 67 7' "$(rows outer)"
check_equal 'the inner one' '3 60 60' "$(rows inner)"
check_equal 'every row ends with its region and thread' '' \
	"$(grep -vE '^#|,(inner|outer),[0-9]+$' <<<"$csv")"
check_match 'the table has them too' 'outer \([0-9]+\) +67 +page-faults +7 +1 ' \
	"$(pfmon --regions -e page-faults -- ./faults nest 2>&1)"

measure -e page-faults,minor-faults,major-faults,faults,page-faults:u -- ./faults nest
check_equal 'five events' '67 67 0 67 67' "$(inclusive outer | xargs)"

faults recurse
check_equal 'recursion counts nothing twice' '100 200 200' "$(rows recursive)"

faults many
check_equal "the markers' own memory is not counted" '1 3998 0' "$(rows all)"
check_equal 'a name is its text, not its address' 1000 \
	"$(awk -F, '$10 ~ /^r/ && $9 == 2 && $1 == 2 + 2 * (substr($10, 2) % 3)' <<<"$csv" | wc -l)"

faults lengths
check_equal 'names of every length, up to the end of memory' 70 \
	"$(awk -F, '$9 == 2 && $1 == 2 * length($10)' <<<"$csv" | wc -l)"

faults text
check_match 'a name with a comma is quoted' ',"a,""b""",[0-9]+$' "$csv"
check_equal 'a name is no formula' '' "$(grep ',=1+1' <<<"$csv")"
check_equal 'a name does not reach the terminal as an escape' '' \
	"$(pfmon --regions -e page-faults -- ./faults text 2>&1 | grep $'\033')"

faults threads
check_equal 'each thread has its row' '10 20 30 40' "$(inclusive work | sort -n | xargs)"
check_equal 'an exited thread gives its counters back' 100 \
	"$(ulimit -n 40; faults turnover; rows work | grep -c '^1 1 1$')"

faults fork
check_match 'a forked child counts for itself' '^2 1[0-9] 1 10[0-9]$' \
	"$(rows both | cut -d ' ' -f 1,2 | sort -r | xargs)"
check_equal "a region around a fork is the parent's" 1 "$(grep -c around <<<"$csv")"

faults exec
check_equal 'regions add up across an exec, with all descriptors closed' '4 65 65' "$(rows inner)"
measure -e page-faults -- sh -c './faults nest; ./faults-static nest'
check_equal "a script's programs, one of them static" '1 67 7 1 67 7' "$(rows outer | xargs)"

faults killed
check_equal 'a killed program keeps its finished calls' '137 1 9 9' "$status $(rows 'done')"
check_match 'and its open one is reported' "'open' had 1 call that never ended" "$csv"
check_equal 'but has no row' '' "$(rows open)"

faults unmatched
check_equal 'an unmatched end fails' '-1 0 -1' "$output"
check_match 'and is reported' "'stray' had 1 unmatched end" "$csv"
check_match 'so is a region that outlasts the one around it' "'left' had 1 call that never" "$csv"
check_match 'which is still counted' '^1 [3-5] ' "$(rows outer)"

faults bad-names
check_equal 'a name past the limit, or none, is refused' '0 -1 -1 -1' "$output"
check_match 'with the reason' 'too long; keep it to 4096 bytes' "$csv"
check_equal 'and the rest goes on' '1 4 4' "$(rows fine)"

faults too-deep
check_equal 'nesting has a limit' 65535 "$output"
check_match 'with the reason' 'nested more than 65536 deep' "$csv"
check_equal 'what came before it stands' '1 4 4' "$(rows fine)"
check_equal 'what it cut short is not counted' '1 <not counted> <not counted>' "$(rows deep)"
check_equal 'nor is a region around that' '1 <not counted> <not counted>' "$(rows around)"

room=$(($(getconf PAGESIZE) / 1024 + 64))
check_match 'so has the room for regions' "need more than $room KiB" \
	"$(ulimit -f $room; pfmon --regions -x, -e page-faults -- ./faults many 2>&1 | grep KiB)"

measure -e page-faults,page-faults,page-faults -- sh -c 'ulimit -n 5; exec ./faults nest'
check_equal 'a thread that cannot count shows no zero' '3 <not counted> <not counted>' \
	"$(rows inner | uniq)"
check_match 'and says why' 'not counted: .*ulimit -n' "$csv"

faults errno
check_equal 'markers leave errno alone' 1 "$output"

measure -e page-faults -- true
check_match 'a program without markers is explained' 'reached no region' "$csv"

# shellcheck disable=SC2016
measure -e page-faults -- bash -c './faults nest; fd=${PFMON_REGIONS#*:}
	yes | dd bs=64 seek=$(($(getconf PAGESIZE) / 64)) count=1 conv=notrunc status=none of=/dev/fd/${fd%:*}'
check_match 'a command that scribbles on the records' 'overwrote its regions' "$csv"
# shellcheck disable=SC2016
measure -e page-faults -- bash -c './faults nest; fd=${PFMON_REGIONS#*:}; sums=$(($(getconf PAGESIZE) + 144))
	printf scribble | dd bs=1 seek=$sums conv=notrunc status=none of=/dev/fd/${fd%:*}'
check_match '... or only on a count' 'overwrote its regions' "$csv"

measure -e page-faults -- ./fortran
check_equal 'Fortran: trailing blanks are no part of a name' 200 "$(rows inner | cut -d ' ' -f 1)"
check_match 'Fortran: an unmatched end' "'stray' had 1 unmatched end" "$csv"

finish
