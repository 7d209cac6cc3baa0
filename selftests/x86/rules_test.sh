#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The module's counter constraints for real Intel models, against the tables in
# the sources of Linux (its driver's, and Intel's event lists) and libpfm4.
#
# Runs on: host

# shellcheck source=tools/vm/common.sh
. "$SRCDIR/tools/vm/common.sh"
# shellcheck source=tools/vm/debian.sh
. "$top/tools/vm/debian.sh"

fetch_tables()
{
	tar -xf "$1/linux.tar.xz" --no-same-owner --transform 's|.*/x86/||' --wildcards \
		'*/arch/x86/events/intel/core.c' '*/pmu-events/arch/x86/*.json'
	mkdir libpfm4
	(cd libpfm4; fetch_source libpfm4)
	mv libpfm4/libpfm4-*/lib/events/intel_???_events.h .
	rm -r libpfm4
}

linux=$("$top/tools/vm/fetch" linux-source)
tables=$(cached intel-tables "${linux##*/}" fetch_tables "$linux")
exec python3 compare_rules.py "$tables"
