#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host exact power
# What pfmon follows, and for how long, against work of known size.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

check_units 'a command' 3 "$(count -- ./work 'do' $((3 * U)))"
check_units 'a static command' 3 "$(count -- ./work-static 'do' $((3 * U)))"

family=(./work 'do' "$U" thread $((2 * U)) child $((4 * U)))
check_units 'threads and children are followed' 7 "$(count -- "${family[@]}")"
check_units '--no-follow counts the first thread' 1 "$(count --no-follow -- "${family[@]}")"
check_units "the original's defaults are accepted" 7 \
	"$(count --follow-all --aggregate-results -- "${family[@]}")"

count --per-thread -- "${family[@]}" >/dev/null
by_thread check_equal '--per-thread gives each its share' '1 2 4' \
	"$(awk -F, -v u="$U" '{ print int($2 / u) }' "$out" | sort -n | paste -sd' ')"
pfmon --per-thread -e "$EVENT" -o "$out" -- "${family[@]}" 2>/dev/null
by_thread check_equal 'the threads add up to the total' '0 3' "$(tr -d , <"$out" | awk -v e="$EVENT" '
	$3 == e { sum += $2; n++ } $2 == e { sum -= $1 } END { print sum, n }')"

count -e "$EVENT" -- ./work 'do' "$U" >/dev/null
check_equal 'an event named twice is counted twice' '2 1' \
	"$(wc -l <"$out") $(cut -d, -f1 "$out" | uniq | wc -l)"

check_units 'a killed command still has its count' 2 "$(count -- ./work 'do' $((2 * U)) raise 9)"
check_units 'SIGTERM gives results' 2 \
	"$(count -- ./work 'do' $((2 * U)) signal-parent 15 sleep 60000)"

# The first interval to be printed shows that pfmon has attached.
coproc target { exec ./work 'do' "$U" meet 0 'do' $((2 * U)) thread $((4 * U)); }
read -r -u "${target[0]}"
rm -f "$out"
# shellcheck disable=SC2154 # set by coproc
pfmon -p "$target_PID" -x, --print-interval=20 -o "$out" -e "$EVENT" 2>/dev/null &
monitor=$!
while [ ! -s "$out" ] && kill -0 $monitor; do sleep 0.02; done
echo >&"${target[1]}"
wait $monitor
check_units 'attaching counts from then to the exit' 6 "$(awk -F, '{ sum += $2 } END { print sum }' "$out")"

check_units '--repeat gives the mean' 2 "$(count --repeat=3 -- ./work 'do' $((2 * U)))"
check_units 'each run reads a pipe from its start' 3 \
	"$(printf abc | count --repeat=3 -- ./work each-input-byte "$U")"
printf abcd >"$TMPDIR/input"
check_units 'each run reads a file from its start' 4 \
	"$(count --repeat=2 -- ./work each-input-byte "$U" <"$TMPDIR/input")"

check_range 'a CPU counts the command that is pinned to it' $((3 * U)) 1e12 \
	"$(count --cpu-list=0 --pin-command -- ./work 'do' $((3 * U)))"
count --system-wide --per-cpu -t 0.05 >/dev/null
check_equal '--per-cpu has a row for each' "$(getconf _NPROCESSORS_ONLN)" "$(grep -c '^CPU[0-9]*,[0-9]' "$out")"

finish
