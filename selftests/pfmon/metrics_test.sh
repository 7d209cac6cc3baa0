#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host power

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

# metric ARGUMENT...: the values of the metrics, for one unit of work.
metric()
{
	pfmon -x, "$@" -- ./work 'do' "$U" 2>&1 | awk -F, '$1 == "" { print $6 }' | paste -sd' '
}

table()
{
	pfmon "$@" -- true 2>&1
}

check_range 'a metric counts its own events' 1 1.2 "$(metric -m "units=page-faults/$U")"
check_equal 'a hyphen is in a name, or subtracts' 0 "$(metric -m 'x=page-faults-minor-faults-major-faults')"
check_equal 'any letter case, brackets and functions' 3 \
	"$(metric -e page-faults -m 'x = MAX(1, 3 * Page-Faults / [page-faults])')"
check_equal 'an event of -e is not counted again' 1 \
	"$(table -x, -e page-faults -m 'x=page-faults' | grep -c ',page-faults,')"
check_range 'seconds' 0.2 30 "$(pfmon -x, -m 't=seconds' -- sleep 0.2 2>&1 | awk -F, '$7 == "t" { print $6 }')"
check_match 'a division by zero' 'not available +x +division by zero' "$(table -m 'x=1/(page-faults-page-faults)')"
check_equal '... in CSV' '<not available>' "$(metric -m 'x=1/(page-faults-page-faults)')"
check_match 'a missing event' "not available +x +page-fualts was not measured.*did you mean" \
	"$(table -m 'x=page-fualts')"

mkdir -p "$TMPDIR/config/pfmon/metrics"
printf '\xef\xbb\xbf# mine\r\n\r\na = 1 + absent\r\n a=2 # used\r\na = 3\r\nb = 4' \
	>"$TMPDIR/config/pfmon/metrics/ipc.metrics"
check_equal "a user's group replaces ours, and the first line that fits wins" '2 4' \
	"$(XDG_CONFIG_HOME=$TMPDIR/config metric -m IPC)"
check_equal 'a group from a file' '2 4' "$(metric -m "$TMPDIR/config/pfmon/metrics/ipc.metrics")"
check_equal 'a group on the path' '2 4' "$(PFMON_METRICS_PATH=$TMPDIR/config/pfmon/metrics metric -m ipc)"

refuses 'an unknown group lists the others' 'branch, cache, flops, ipc, memory, tlb' pfmon -m icp -- true
refuses 'one name with two meanings' 'two metrics are called x' pfmon -m x=1 -m x=2 -- true
refuses 'broken arithmetic' 'not complete arithmetic' pfmon -m 'x=(page-faults+' -- true
refuses 'a decimal comma' 'comma outside a function' pfmon -m 'x=1,5*page-faults' -- true
refuses 'an assignment' 'use events, numbers' pfmon -m 'x=page-faults=1' -- true
refuses 'too many events' 'more than 12' pfmon -m "x=$(printf 'e%d+' {1..13})1" -- true
printf 'a = 1\nnonsense\n' >"$TMPDIR/bad"
refuses 'a bad line is named' 'bad:2: ' pfmon -m "$TMPDIR/bad" -- true

finish
