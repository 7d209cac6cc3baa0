#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host power
# Exit statuses, streams, formats and refusals, which need no PMU.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

status_of()
{
	pfmon -e "$EVENT" "$@" 2>/dev/null
	echo $?
}

# on_terminal COMMAND...: its output there. A line "ready" is answered with Ctrl-C.
on_terminal()
{
	TERM=xterm python3 -c '
import os, pty, sys
def read(fd):
	text = os.read(fd, 4096)
	if b"ready" in text:
		os.write(fd, b"\x03")
	return text
print(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:], read)))' "$@" </dev/null
}

check_equal 'exit statuses' '7 137 127 126' "$(status_of -- sh -c 'exit 7') $(status_of -- ./work raise 9) $(
	status_of -- ./absent) $(status_of -- /dev/null)"
check_equal 'the status survives an ignored SIGCHLD' 7 \
	"$(env --ignore-signal=CHLD pfmon -- sh -c 'exit 7' 2>/dev/null; echo $?)"
check_equal "standard output is the command's alone" hello "$(pfmon -- echo hello 2>/dev/null)"
check_equal '--no-cmd-output' '' "$(pfmon --no-cmd-output -- echo hello 2>/dev/null)"
check_equal 'options after the command are its own' '-x -v' "$(pfmon echo -x -v 2>/dev/null)"
check_equal 'the command gets no signal mask' "$(grep '^Sig[BI]' /proc/self/status)" \
	"$(pfmon -- grep '^Sig[BI]' /proc/self/status 2>/dev/null)"
check_equal 'the command gets no descriptor' "$(ls /proc/self/fd)" \
	"$(pfmon -o "$out" --save="$TMPDIR/fd" -- ls /proc/self/fd 2>/dev/null)"

text=$(pfmon -e "$EVENT,task-clock" --show-time --with-header -- ./work 'do' "$U" 2>&1)
check_match 'the table groups digits and names the source' "^ +2,[0-9]{3} +$EVENT +perf$" "$text"
check_equal 'its columns are aligned' 1 "$(grep -E ' perf$' <<<"$text" | grep -v '^#' | awk '{ print length }' | uniq | wc -l)"
check_match '--with-header' "^# host: $(uname -n)" "$text"
check_match '--show-time' 'real [0-9.]+ s, user' "$text"
check_equal 'no colour in a pipe' 0 "$(grep -c $'\033' <<<"$text")"
check_match 'colour on a terminal' $'\033\\[1m' "$(on_terminal pfmon -- true)"
check_match 'Ctrl-C gives results, and is passed on' "$EVENT.*-2\$" \
	"$(on_terminal pfmon -e "$EVENT" -- sh -c 'echo rea""dy; exec sleep 60')"
check_match 'a command may carry on after Ctrl-C' "carried on.*$EVENT" \
	"$(on_terminal pfmon -e "$EVENT" -- sh -c 'trap "trap - INT; sleep 0.3; echo carried on; exit" INT
		echo rea""dy; while :; do sleep 0.01; done')"

rm -f "$out"
pfmon -x, -o "$out" -e "$EVENT" -- ./work ignore 15 signal-parent 15 meet 0 \
	< <(until [ -s "$out" ]; do sleep 0.1; done; echo) >/dev/null 2>&1
check_match 'a command that outlasts SIGTERM does not hold the results back' "^0 [0-9]+,,$EVENT" "$? $(cat "$out")"

count -- true >/dev/null
check_match "perf stat's CSV" "^[0-9]+,,$EVENT,[0-9]+,100\.00,,$" "$(cat "$out")"
count --repeat=2 -- true >/dev/null
check_match '... with the variance after the event' "^[0-9]+,,$EVENT,[0-9.]+%,[0-9]+,100\.00,,$" "$(cat "$out")"
check_match '... a clock in milliseconds' '^[0-9]+\.[0-9]+;msec;task-clock;' "$(pfmon -x';' -e task-clock -- true 2>&1)"
check_equal '... and anything else on its stream is a comment' 1 \
	"$(pfmon -x, -e "$EVENT" --show-time -- true 2>&1 | grep -vc '^#')"
cp work "$TMPDIR/=a,\"b"
count --per-thread -- "$TMPDIR/=a,\"b" >/dev/null
by_thread check_match "a thread's name stays text" "^\"'=a,\"\"b-[0-9]+\",[0-9]+," "$(cat "$out")"
check_equal 'a decimal comma in the locale changes nothing' 7 "$(LOCPATH=$PWD/locale LC_ALL=de_DE \
	pfmon -x, -e task-clock -m 'x=1.5*task-clock' -- true 2>&1 | awk -F, '!/^#/ { print NF }' | uniq)"

pfmon --json -e "$EVENT" --per-thread --print-interval=50 -- ./work 'do' "$U" sleep 80 $'\xff' 2>"$out"
check '--json is one document, with exact counts and its warnings inside' jq -e --argjson u "$U" '
	(.events[0] | .name == "page-faults" and .value >= $u and .raw == .value and .coverage == 1 and
		.low == .value and .high == .value and .source == "perf") and
	([.intervals[].events[0].value] | add) == .events[0].value and
	(.threads | length) == 1 and (.warnings | type) == "array" and .command[-1] == "\\xff"' "$out"
pfmon --json --dont-start -e "$EVENT" -m "x=$EVENT" -- true 2>"$out"
check 'what is unknown is null' jq -e '[.events[0] | .value, .raw, .low, .high] + [.metrics[0].value] |
	all(. == null)' "$out"
check_match '... and "not counted" in the table' "not counted +$EVENT" "$(pfmon --dont-start -e "$EVENT" -- true 2>&1)"

# Runs of 1, 2 and 3 units: the mean is 2 and the deviation 1, so t gives 4.303 / sqrt(3).
: >"$TMPDIR/runs"
# shellcheck disable=SC2016 # for the inner shell
pfmon --json --repeat=3 -e "$EVENT" -- sh -c 'echo >>"$0"; exec ./work do $(($(wc -l <"$0") * U))' "$TMPDIR/runs" 2>"$out"
check_range '--repeat gives the spread' $((U * 98 / 100)) $((U * 102 / 100)) "$(jq '.events[0].spread' "$out")"
check_range '... and the interval of the mean' 2.44 2.53 "$(jq "(.events[0] | .high - .value) / $U" "$out")"
check_match 'a run that fails is not averaged in' 'run 2 ended with status 1' \
	"$(pfmon --repeat=3 -- mkdir "$TMPDIR/once" 2>&1)"

advice=$(cd "$TMPDIR" && pfmon --save="-it's \$(a) run" -e "$EVENT" -- true 2>&1 | sed -n 's/.*read it with //p')
check_match 'the command that pfmon suggests can be pasted' "$EVENT" "$(cd "$TMPDIR" && eval "$advice")"
check_match "a metric's name reaches no terminal as a control" 'a\\x1b = 1' \
	"$(pfmon --check-events-only -m $'a\e=1' 2>&1)"
check_match 'a name in CSV does not pass for a comment' $'\n"#x",1,' \
	"$(pfmon-report --format=csv -m '#x=1' "$TMPDIR"/-it*)"

echo precious >"$out"
pfmon -o "$out" -e nonsense -- true 2>/dev/null
pfmon -o "$out" -- ./absent 2>/dev/null
check_equal 'a run that fails leaves the old file' precious "$(cat "$out")"
pfmon -x, -o "$out" --append -e "$EVENT" -- true 2>/dev/null
check_equal '--append' 2 "$(wc -l <"$out")"
refuses 'a full disk gives an error and the results' "$EVENT.*No space left" pfmon -o /dev/full -e "$EVENT" -- true
refuses 'a bad path costs no run' 'cannot write /absent/out' pfmon -o /absent/out -- touch "$TMPDIR/ran"
refuses 'a near miss gets a suggestion' "did you mean 'page-faults'" pfmon -e page-fualts -- touch "$TMPDIR/ran"
check '... and neither runs the command' test ! -e "$TMPDIR/ran"
refuses 'too few descriptors are named as the cause' 'ulimit -n' \
	prlimit --nofile=16 pfmon -e "$(printf 'page-faults,%.0s' {1..20})page-faults" -- true

refuses 'no target' 'nothing to measure' pfmon -e "$EVENT"
refuses 'two formats' 'choose one' pfmon --json -x, -- true
refuses 'a bad time' "'1,5' is not a length of time" pfmon -t 1,5 -- true
refuses 'a slice needs a unit' 'write it like' pfmon --mux-slice=100 -- true
refuses 'a bad number' "'-1' is not a whole number" pfmon --repeat=-1 -- true
refuses 'too many levels' '2 entries for 1' pfmon -e "$EVENT" --priv-levels=u,k -- true
refuses 'an option of the original that is left out' 'left out' pfmon --follow-fork -- true
refuses 'no such process' 'no process 2147483647' pfmon -e "$EVENT" -p 2147483647

check_match '-l takes a pattern in any case' '^page-faults$' "$(pfmon -l 'PAGE-F')"
check_match '-L describes' '^page-faults +\[software\] .' "$(pfmon -L)"
check_match '-i' '^source +perf' "$(pfmon -i Page-Faults)"
check_match '-I' 'software +perf' "$(pfmon -I)"
check_match '--check-events-only' "$EVENT +user +perf" "$(pfmon --check-events-only -e "$EVENT")"
check_match '--help begins with examples' '^Examples:' "$(pfmon --help | head -1)"
check_range '... and fits two screens' 20 60 "$(pfmon --help | wc -l)"

finish
