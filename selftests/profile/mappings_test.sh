#!/bin/bash
# SPDX-License-Identifier: MIT
# Samples get the names of the code that was mapped when they were taken.
# Runs on: host arm64:exact power

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh
# shellcheck source=selftests/profile/await.sh
. "$here/await.sh"

# A clock on a busy host is less steady than a guest's counter, and some kernels
# lose one of its samples in a thousand, for perf record too.
slack=5 lost=0
[ "$SELFTEST_PLACE" != host ] || slack=15 lost='[0-9]'

# check_share NAME PERCENT ENDING [OPTION]...
check_share()
{
	check_range "$1" $(($2 - slack)) $(($2 + slack)) "$(folded "${@:4}" run | share_of "$3")"
}

endless=$((rounds * 1000))
cp -P "$here"/program-* "$here/libwork.so" .
kinds=(static pie fixed)
if [ "$SELFTEST_PLACE" = host ]; then
	# With lld, code's offset in the file is not its address.
	gcc -O2 -fuse-ld=lld -o program-lld "$sources/program.c" "$sources/library.c"
	kinds+=(lld)
fi

for kind in "${kinds[@]}"; do
	pfmon "${sampling[@]}" -- "./program-$kind" "$rounds" 2>printed
	check_equal "$kind: the program gets no signal" 0 $?
	check_match "$kind: samples are counted" "^samples [1-9][0-9]+ lost $lost throttled 0\$" \
		"$(cat printed)"
	check_range "$kind: pfmon prints the program's share" $((75 - slack)) $((75 + slack)) \
		"$(awk '/ in_program / { print $3 + 0 }' printed)"
	check_range "$kind: and the library's" $((25 - slack)) $((25 + slack)) \
		"$(awk '/ in_library / { print $3 + 0 }' printed)"
done

record run -- "$here/loader" "$here/libwork.so" $((rounds / 4)) \
	"$here/libother.so" $((rounds * 3 / 4)) >addresses
check_equal 'two libraries had one address' 1 "$(sort -u addresses | wc -l)"
check_share 'the one unloaded first keeps its samples' 25 in_library
check_share 'and the second has its own' 75 in_another

record run -- sh -c "'$here/program-static' $rounds; exec '$here/loader' '$here/libother.so' $rounds" >/dev/null
check_share 'after an exec' 50 in_another

record run -- sh -c "for i in 1 2 3 4 5 6 7 8; do '$here/callers-fp' plain $((rounds / 8)) & done; wait"
check_range 'short-lived children' 65 100 "$(folded run | share_of leaf)"

cp "$here/program-static" doomed
record_script "./doomed $((rounds * 2)) && await asleep \$PPID && rm doomed" --
check_match 'a binary deleted during the run' ' in_program ' "$(cat run.log)"
check_share 'is there for the report too' 75 in_program

cp "$here/libwork.so" rebuilt.so
record_script "'$here/loader' ./rebuilt.so $rounds; await asleep \$PPID; rm rebuilt.so
	cp '$here/libother.so' rebuilt.so; '$here/loader' ./rebuilt.so $rounds" --
check_share 'a library rebuilt during the run: the old one' 47 in_library
check_share 'and the new one' 47 in_another
mv run moved
check_match 'a run can be moved' in_library "$(folded moved)"
mv moved run
rm -r run/*/objects
check_match 'without its copy, a changed build id is said' 'rebuilt.so has changed.*build id' \
	"$(pfmon-report run)"
check_share 'and not guessed over' 47 in_another
check_equal 'so its samples have no name' 0 "$(folded run | grep -c in_library)"

cp "$here/libwork.so" rebuilt.so
record_script "'$here/loader' ./rebuilt.so $rounds; await asleep \$PPID
	cat '$here/libother.so' >rebuilt.so" --
check_equal 'a library written over in place' in_library "$(hottest run)"

# The same path is another program outside.
mkdir -p box
cp "$here/loader" box/solver
record_script "mount -t tmpfs none box && cp '$here/program-static' box/solver || exit
	box/solver $endless & await worked \$!; await asleep \$PPID; kill -KILL \$!" -- unshare -m
check_equal 'a binary in a container' in_program "$(hottest run)"

record_script "'$here/program-pie' $endless & await worked \$!
	kill -USR1 \$PPID; await asleep \$PPID; await worked \$!; kill -KILL \$!" --dont-start --
check_equal 'mappings made before the start' in_program "$(hottest run)"

"$here/program-pie" "$endless" &
running=$!
worked $running
record_script "await worked $running" -p $running --
check_match 'a process that was running already' '^in_(program|library)$' "$(hottest run)"
record_script "await worked $running" -a --
check_match 'is named system-wide too' '^in_(program|library) ' "$(folded run)"
kill -KILL $running
wait $running 2>/dev/null

finish
