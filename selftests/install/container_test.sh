#!/bin/bash
# SPDX-License-Identifier: MIT
# What install.md says of containers, tried with the parts that engines make them from.
# Runs on: arm64:exact

# shellcheck source=selftests/pfmon/common.sh
. ../pfmon/common.sh

work=(../pfmon/work 'do' "$U")
as_user=(setpriv --reuid=tester --regid=1000 --clear-groups)
namespaces=(unshare --mount --pid --fork --mount-proc --ipc --uts --net)
rootless=("${as_user[@]}" "${namespaces[@]}" --map-root-user)
with_perfmon=("${as_user[@]}" --inh-caps=+perfmon --ambient-caps=+perfmon)

# count_in COMMAND...: the count of the work, by a pfmon that COMMAND runs.
count_in()
{
	"$@" pfmon -x, -e instructions -- "${work[@]}" 2>&1 | cut -d , -f 1
}

set_paranoid()
{
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

set_paranoid 2
check_units 'in namespaces of its own' 1 "$(count_in "${namespaces[@]}")"
check_units 'in a rootless container' 1 "$(count_in "${rootless[@]}")"
check_match "thread ids are the container's" '^work-2,' \
	"$("${rootless[@]}" pfmon --per-thread -x, -e instructions -- "${work[@]}" 2>&1)"
refuses "its root has none of the host's rights" 'perf_event_paranoid=0' \
	"${rootless[@]}" pfmon -a -e instructions -- true
check 'a capability from the host counts' "${with_perfmon[@]}" pfmon -a -e instructions -- true

refuses 'without the device, the remedy is named' 'pass the device into this container' \
	"${namespaces[@]}" sh -c 'mount -t tmpfs none /dev && exec pfmon -e instructions -- true'
refuses 'also where perf is forbidden, as engines have it' 'pass the device into this container' \
	"${namespaces[@]}" sh -c 'mount -t tmpfs none /dev && exec ./without_perf pfmon -- true'

check_units 'counting needs no perf_event_open' 1 "$(count_in "${rootless[@]}" ./without_perf)"
check_match 'nor do the default events' '[0-9] +instructions +perfmon' \
	"$("${rootless[@]}" ./without_perf pfmon -- true 2>&1)"
refuses 'a software event does, and the cause is named' 'allow perf_event_open' \
	"${rootless[@]}" ./without_perf pfmon -e task-clock -- true
refuses 'as it is for a profile' 'allow perf_event_open' \
	"${rootless[@]}" ./without_perf pfmon --sample -- true

set_paranoid 3
refuses "the host's setting applies" perf_event_paranoid "${rootless[@]}" pfmon -e instructions -- true
refuses 'and at 3, CAP_PERFMON is not enough' perf_event_paranoid \
	"${with_perfmon[@]}" pfmon -e instructions -- true
finish
