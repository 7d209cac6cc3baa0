#!/bin/bash
# SPDX-License-Identifier: MIT
# Keeps "make fuzz" in working order: each harness builds, and gets to the end with its seeds.
# Runs on: host

# shellcheck source=selftests/tap.sh
. ../tap.sh

unset DEBUGINFOD_URLS
check 'the seeds are made' python3 -B "$SRCDIR/selftests/fuzz/seeds.py" "$TMPDIR/seeds"
for source in "$SRCDIR"/selftests/fuzz/*_fuzz.c; do
	name=$(basename "$source" _fuzz.c)
	check "$name accepts its seeds" \
		env FUZZ_DIRECTORY="$(mktemp -d)" "./${name}_fuzz" "$TMPDIR/seeds/$name"/*
done

# accepts HARNESS LINE...
accepts()
{
	printf '%s\n' "${@:2}" >"$TMPDIR/input"
	FUZZ_DIRECTORY=$(mktemp -d) "./$1_fuzz" "$TMPDIR/input" 2>/dev/null
	echo $?
}

# Faults that were found, and that take the harness's own sysfs to show.
for scale in 0 x -1 inf; do
	check_equal "an event whose scale is $scale counts occurrences" 0 \
		"$(accepts events reads 0 config:0-7 event=1 $scale MiB)"
done
for format in c:0-7 config00:0-7 config3:0-7; do
	check_equal "the format $format is refused" 1 "$(accepts events reads 0 $format event=1)"
done
check_equal 'so is a negative term after a blank' 1 "$(accepts events 'box/config= -1/')"

check_equal "the markers do not open another process's pipe" 1 "$(accepts markers 8:101:feed)"
# OFFSET:STATUS in the first seed: the header's size, used, limit and number of events.
for spoilt in 31:1 39:0 47:1 679:1 682:1; do
	cp "$TMPDIR/seeds/markers/0" "$TMPDIR/input"
	printf '\1' | dd of="$TMPDIR/input" bs=1 seek=$((${spoilt%:*})) conv=notrunc status=none
	FUZZ_DIRECTORY=$(mktemp -d) ./markers_fuzz "$TMPDIR/input" 2>/dev/null
	check_equal "the markers survive a header that is spoilt at byte ${spoilt%:*}" "${spoilt#*:}" $?
done

check_equal 'a total that rounds to less than zero loses no slice' 0.0000 \
	"$(pfmon-mux --policy=round-robin --runs=1 --slice=10000s --switch-cost=0s --format=csv \
		"$TMPDIR/seeds/trace/2" 2>/dev/null | sed 1d | cut -d , -f 6)"

finish
