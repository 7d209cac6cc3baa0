#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: nomodule nopmu
# Without the module, or without any PMU, pfmon still counts and says what is missing.

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

text=$(EVENT=instructions pfmon -- ./work 'do' 4000000 2>&1)
check_equal 'one line says what is missing' '0 1' "$? $(grep -c '^pfmon:' <<<"$text")"
if [ "$SELFTEST_PLACE" = nomodule ]; then
	check_match 'the remedy' 'modprobe perfmon' "$text"
	check_match 'perf counts instructions' ' 4,[0-9]{3},[0-9]{3} +instructions +perf$' "$text"
	check_match '-I says who counts, and why' ' perf +[1-9][0-9]* +the perfmon module is not loaded' "$(pfmon -I)"
	refuses 'a policy needs the module' 'modprobe perfmon' pfmon --mux-policy=jitter -- true
else
	check_match 'the defaults are software events' 'msec +task-clock +perf$' "$text"
	check_match 'a metric is not available' 'not available +ipc' "$(pfmon -m ipc -- true 2>&1)"
	check_match '-I says why nobody counts core events' 'core +none +this machine has no PMU' "$(pfmon -I)"
	refuses 'a core event names the real cause' 'PMU|counters' pfmon -e cycles -- true
fi
echo 3 >/proc/sys/kernel/perf_event_paranoid
refuses "Debian's default gets the remedy" 'perf_event_paranoid' \
	setpriv --reuid=tester --regid=1000 --clear-groups pfmon -- true

finish
