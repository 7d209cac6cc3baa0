#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host
# Files that go away or fill up during a run, and a command that cannot be started.
# shellcheck disable=SC2016 # for the inner shells

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

place=$TMPDIR/place
row="^[0-9]+,,$EVENT," interval="^[0-9]+\.[0-9]{9},[0-9]+,,$EVENT,"

# into_place SCRIPT OPTION...: counts the script, whose $0 is the results' directory.
into_place()
{
	rm -rf "$place" "$place.old"
	mkdir "$place"
	echo precious >"$place/counts"
	pfmon -x, -e "$EVENT" -o "$place/counts" "${@:2}" -- sh -c "$1" "$place"
}

into_place 'rm -r "$0"; mkdir "$0"'
check_match 'a file that the command removed is made again' "$row" "$(cat "$place/counts")"
into_place 'mv "$0" "$0.old"; mkdir "$0"'
check_match '... as is one that it moved' "$row" "$(cat "$place/counts")"
check_equal '... which keeps its contents' precious "$(cat "$place.old/counts")"
into_place 'until grep -q , "$0/counts"; do sleep 0.01; done; head -1 "$0/counts"; rm -r "$0"; mkdir "$0"' \
	--print-interval=20 >"$out"
check_equal '... with the intervals that it had' "$(cat "$out")" "$(head -1 "$place/counts")"
refuses 'without its directory, the counts go to standard error' "[0-9],,$EVENT,.*cannot write" \
	into_place 'rm -r "$0"'
refuses '... in place of lost intervals too' "[0-9],,$EVENT,.*cannot write" \
	into_place 'rm -r "$0"' --print-interval=1h

pfmon -x, -e "$EVENT" --print-interval=20 -o /dev/full -- ./work 'do' "$U" sleep 50 'do' "$U" 2>"$out"
check_match 'intervals that find the disk full are an error' '^125 .*No space left' "$? $(cat "$out")"
check_match '... and go to standard error' "$interval" "$(cat "$out")"
check_units '... each once' 2 "$(awk -F, '!/^#/ { sum += $2 } END { print sum }' "$out")"

for call in signalfd socketpair clone; do
	refuses "no limit is blamed for a lack of $call" 'not implemented$' ./without $call pfmon -e "$EVENT" -- true
done

finish
