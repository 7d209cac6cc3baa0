#!/bin/bash
# SPDX-License-Identifier: MIT
# pfmon-report's views, joins and exports, on runs whose every sample is known.
# Runs on: host

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

cp "$sources/shapes.c" "$sources/here.h" .
gcc -g -O0 -o shapes shapes.c
plant --ranks 2 --events cycles,instructions run shapes \
	'40,80=in_main;inner' '10,5=in_main;stepped;middle' '5,5=in_main'
plant --ranks 2 --rank 1 --events instructions,cycles run shapes '10,20=in_main;inner' '0,25=in_main;swept'
plant --events misses,cycles other shapes '3,60=in_main;inner' '1,40=in_main;swept'

squeezed() { pfmon-report "$@" 2>&1 | sed -E 's/^ +//; s/([0-9%]) +([0-9-])/\1 \2/g'; }
inner=$(line_of 'HERE(inner)' shapes.c)

check_match 'the totals' '^samples 200 lost 0 throttled 0$' "$(pfmon-report run)"
check_match 'flat: ranks are added up, whatever the order of their events' \
	'^70 70,000 70.00% 70.00% 70.00% 95,000 95.00% 95.00% 95.00% 0x[0-9a-f]+ +triple ' \
	"$(squeezed run)"
check_match 'flat: a caller has its callees in its total' '^5 5,000 5.00% 100.00% 100.00% .* main ' \
	"$(squeezed run)"
check_match 'by loop' '10 10,000 10.00% 95.00% 70.00% .* loop at shapes.c:[0-9]+ +triple' \
	"$(squeezed --by=loop run)"
check_match 'by line' "^60 60,000 60.00% .* shapes.c:$inner +triple" "$(squeezed --by=line run)"
check_match 'top-down' $'main +shapes\n[^\n]* 60.00%[^\n]*    triple +shapes\n' \
	"$(squeezed --view=top-down run)"
check_match 'bottom-up' $'triple +shapes\n[^\n]* 60.00%[^\n]* main +shapes\n[^\n]* 10.00%[^\n]* inlining' \
	"$(squeezed --view=bottom-up run)"
check_match 'annotated source' "^60 60,000 60.00% .* $inner +HERE\\(inner\\);" \
	"$(squeezed --view=source run)"
check_match '--top' 'and 2 more, with 30.00%' "$(pfmon-report --top=1 run)"
check_match '--smpl-cum-threshold' 'and 1 more, with 5.00%' "$(pfmon-report --smpl-cum-threshold=90 run)"
check_equal 'one rank' $'main;inlining 25000\nmain;triple 20000' "$(folded --rank=1 --event=cycles run)"
check_equal 'one thread' 'main;triple 10000' "$(folded --thread=101 --event=instructions run)"

touch run/launch/rank-0.json.part
check_equal 'a claim beside its finished file is no missing rank' '' \
	"$(pfmon-report --view=flat run | grep '^warning')"
rm run/launch/rank-0.json.part

# Rank 0 gains a thread with 120 of its 145 samples, and loses a sixth of its cycles' samples.
cp -r run lossy
jq -c '.threads += [[100, 7, "second"]] | .tallies[1, 6] = 1 | .events[0].lost = 11' \
	run/launch/rank-0.json.profile >lossy/launch/rank-0.json.profile
check_match "a thread has its share of its rank's lost samples" \
	'^samples 120 lost 8 .*its share of them.* 17% of the samples of cycles were lost' \
	"$(pfmon-report --thread=7 lossy)"
check_match "and none of another rank's" '^samples 55 lost 0 ' "$(pfmon-report --thread=101 lossy)"

mkdir moved
sed 's/$/\r/' shapes.c >moved/shapes.c
rm shapes.c
check_match 'a missing source is said' 'shapes.c \(not found' "$(pfmon-report --view=source run)"
check_match '--source-path finds it, also with other line ends' " $inner +HERE\\(inner\\);\$" \
	"$(pfmon-report --view=source --source-path=moved run)"

# cell NAME COLUMN [OPTION]... RUN...
cell()
{
	pfmon-report --format=csv "${@:3}" 2>/dev/null | python3 -c 'import csv, sys
print(*(row[sys.argv[2]] for row in csv.DictReader(sys.stdin) if row["name"] == sys.argv[1]))' "$1" "$2"
}

check_equal 'csv' 70000 "$(cell triple cycles run)"
check_equal 'a metric defined afterwards, for a line' 1.5 \
	"$(cell "shapes.c:$inner" ipc --by=line -m ipc=instructions/cycles run)"
check_equal 'no value where it divides by zero' '' "$(cell inlining cpi -m cpi=cycles/instructions run)"
check_equal 'a metric over two runs' 0.05 \
	"$(cell "shapes.c:$inner" rate --by=line -m rate=misses/cycles run other)"
check_equal 'whose common event stays apart' 60000 "$(cell triple cycles.2 run other)"
check_match 'a metric of a missing event says why' 'rate: not available: misses was not measured' \
	"$(pfmon-report --view=flat -m rate=misses/cycles run)"
check_equal 'json' '[100000,100,[70000,95000]]' "$(pfmon-report --format=json run |
	jq -c '[.events[0].value, .events[0].samples, .rows[0].self.events]')"

check_equal 'folded' 'main;triple 60000
main;inlining 25000
main;inlining;triple 10000
main 5000' "$(folded run)"
check_match 'which flamegraph.pl reads' 'triple \(60,000 samples, 60.00%\)' \
	"$(folded run | perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl | grep "<title>")"

objcopy --wildcard --strip-symbol='here_*' shapes
pfmon-report --format=perf run >perf.data 2>/dev/null
check_match 'perf report reads the export' $'\'cycles\'.* 70.00% +70 +\\[.\\] triple.*\'instructions\'' \
	"$(perf report --stdio -n --no-children -g none --sort=symbol 2>&1)"
check_match 'and perf script its stacks' '^ *15 triple inlining main$' \
	"$(perf script --no-inline -F ip,sym | awk -v RS= '{ print $2, $4, $6 }' | sort | uniq -c)"

objcopy --strip-debug --redefine-sym $'triple=+a,"b";\e[31m' shapes
check_equal 'a name stays text in csv' 70000 "$(cell $'\'+a,"b";\e[31m' cycles run)"
check_equal 'in folded stacks' 'main;+a,"b":\x1b[31m' "$(hottest run)"
check_equal 'and in a terminal' 0 "$(pfmon-report run | grep -c $'\e')"

# refusal FILTER: what is said of rank 1's profile after the jq FILTER.
refusal()
{
	jq -c "$1" whole >run/launch/rank-1.json.profile
	pfmon-report --rank=1 --view=flat run 2>&1
}

cp run/launch/rank-1.json.profile whole
for damage in '.events[0].event = 9' '.objects[0].kind = "x"' '.sites[0] = 7' '.stacks[0] = 1' \
	      '.stacks[1] = -1' '.tallies[0] = 99' '.tallies[1] = 1' '.tallies[2] = 2' '.tallies += [1]' \
	      '.names = [[99, "x"]]' 'del(.threads)' '.stacks = [range(600) | (., 0)]'; do
	check_match "damage is refused: $damage" 'rank-1.json: its profile is damaged' "$(refusal "$damage")"
done
check_match 'a later version is named' 'version 2; use a newer' "$(refusal '.version = 2')"
head -c 100 whole >run/launch/rank-1.json.profile
check_match 'a cut rank is named, and the rest reported' \
	'samples 145 .*rank-1.json is left out.*only 1 of the 2 ranks' "$(pfmon-report --view=flat run)"
rm other/launch/*.profile
check_match 'a run that was not sampled' 'no profile; measure with pfmon --sample' \
	"$(pfmon-report --html=page.html other 2>&1)"

finish
