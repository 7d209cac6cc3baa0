#!/bin/bash
# SPDX-License-Identifier: MIT
# Debian's papi-tools, as packaged, on our libpapi.
# Runs on: exact
. ../tap.sh

export LD_LIBRARY_PATH=$PWD/ours

check_match 'papi_component_avail finds the module' 'perfmon +CPU counters, through the perfmon' \
	"$(papi_component_avail)"

# Its workload is a loop of 20,000,000 turns, the same on either library.
count()
{
	papi_command_line PAPI_TOT_INS | awk '$1 == "PAPI_TOT_INS" { print $3 }'
}

# At Debian's 3, PAPI does not try perf_event even for root.
sysctl -q kernel.perf_event_paranoid=2
truth=$(LD_LIBRARY_PATH='' count)
check_range 'papi_command_line counts what it does on perf_event' $((truth - 5000)) \
	$((truth + 5000)) "$(count)"
check_range 'and that is its loop' 20000000 1000000000 "$truth"

sysctl -q kernel.perf_event_paranoid=3
check_match "a user who may not count is told the remedy" 'Disabled: .*perf_event_paranoid' \
	"$(setpriv --reuid tester papi_component_avail)"

finish
