#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host
# What holds in every format: "not counted" is not 0, and the locale changes nothing.

# shellcheck source=selftests/report/common.sh
. ./common.sh

jq 'del(.threads, .intervals) | .events[0] |= (.value = null | .raw = null | .running_ns = 0)' \
	version-1.json >"$TMPDIR/never.json"

# never OPTION...: the report's lines about that event and its metric.
never()
{
	pfmon-report "$@" "$TMPDIR/never.json" 2>/dev/null | grep -E '^ *(instructions|ipc)\b' | xargs
}

check_match 'not counted: in the table' '^instructions not counted perfmon ipc not available' "$(never)"
check_equal '... in CSV' 'instructions,,,,, ipc,,,,,' "$(never --format=csv)"
check '... in JSON' jq -e '.rank | [.events[0], .metrics[0] | .value, .min, .max] | all(. == null)' \
	<(pfmon-report --format=json "$TMPDIR/never.json")
check_match '... in a difference' '^instructions 16,005,261 not (counted|available) ipc 1.000 not available$' \
	"$(never --diff version-1.json)"
check_match '... and in its CSV' '^instructions,16005261,,,,' "$(never --diff --format=csv version-1.json)"

sleep 600 &
until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.01; done
check_match 'a target that never ran is said to' 'not counted.*did not run while it was monitored' \
	"$(pfmon -e "$EVENT" -p $! -t 10ms 2>&1)"
kill $!

german()
{
	env LOCPATH="$PWD/../pfmon/locale" LC_ALL=de_DE "$@"
}

check_equal 'the locale has a decimal comma' 1,5 "$(german printf %.1f 1.5)"
german pfmon --save="$run" -x, -e task-clock -m 'x=1.5*task-clock/task-clock' -t 100.5 -- true 2>"$out"
check_match "... which pfmon's CSV has not" $'^[0-9]+\\.[0-9]+,msec,task-clock,[0-9]+,100\\.00,,\n,,,,,1\\.5,x' \
	"$(grep -v '^#' "$out")"
check '... nor its JSON' jq -e '.metrics[0].value == 1.5' \
	<(german pfmon --json -e task-clock -m 'x=1.5*task-clock/task-clock' -- true 2>&1)
for format in table csv json; do
	check_equal "... nor a report's $format" "$(pfmon-report --format=$format "$run")" \
		"$(german pfmon-report --format=$format "$run")"
done

finish
