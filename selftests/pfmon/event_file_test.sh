#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host power

# shellcheck source=selftests/pfmon/common.sh
. ./common.sh

file=$TMPDIR/events

# reads NAME: the file on standard input gives the two events.
reads()
{
	cat >"$file"
	check_equal "$1" 'page-faults task-clock' \
		"$(pfmon -x, -c "$file" -- true 2>&1 | grep -v '^#' | cut -d, -f3 | paste -sd' ')"
}

rejects()
{
	cat >"$file"
	refuses "$1" "$2" pfmon -c "$file" -- true
}

list='<?xml version="1.0" encoding="UTF-8" ?>
<ps_hwpc_eventlist class="PAPI">
  <!-- <ps_hwpc_event name="cpu-clock" /> -->
  <ps_hwpc_event type="preset" name="page-faults" />
  <ps_hwpc_event name="task-clock" type="native" />
</ps_hwpc_eventlist>'

reads 'a PerfSuite list' <<<"$list"
reads '... with its tags left open' <<<"${list// \/>/>}"
reads '... with a DTD that is not fetched' <<<"${list/<ps_/<!DOCTYPE ps_hwpc_eventlist SYSTEM \"absent.dtd\"><ps_}"
if [ "$SELFTEST_PLACE" = host ]; then
	reads '... in UTF-16' < <(iconv -t UTF-16 <<<"${list/UTF-8/UTF-16}")
else
	skip '... in UTF-16' "a guest's iconv has no converters"
fi
reads '... in Latin-1' < <(sed $'s/UTF-8/ISO-8859-1/; s/<!--/<!-- f\xfcr/' <<<"$list")
reads '... after a blank line' <<<$'\n'"$list"
reads 'a name on each line' <<<$'page-faults\ntask-clock'
reads '... from Windows' < <(printf '\xef\xbb\xbfpage-faults \r\n\r\n\ttask-clock')
reads '... with comments' <<<$'# mine\npage-faults # first\ntask-clock'
reads '... from a spreadsheet' <<<$'"page-faults",\n,\ntask-clock;'
reads '... in one row of quoted cells' <<<'"page-faults";"task-clock"'
reads '... between tabs and blanks' <<<$'page-faults \t task-clock'

rejects 'a list that is cut short' 'events:[0-9]+: ' <<<"${list%<ps_hwpc_event name*}"
rejects '... also with its tags left open' 'events:[0-9]+: ' < <(head -n 4 <<<"${list// \/>/>}")
rejects 'an event with no name' 'events:4: .*needs a name' <<<"${list/name=\"page-faults\"/}"
rejects 'other XML' 'not a PerfSuite event list' <<<'<html/>'
echo '<ps_hwpc_event name="cpu-clock"/>' >"$TMPDIR/outside"
rejects 'an external entity' 'events:[0-9]+: ' <<<"<!DOCTYPE x [<!ENTITY e SYSTEM \"$TMPDIR/outside\">]>
<ps_hwpc_eventlist><ps_hwpc_event name=\"page-faults\"/>&e;</ps_hwpc_eventlist>"
rejects 'an empty file' 'names no event' <<<'# nothing'
refuses 'a program' 'not a text file' pfmon -c ./work -- true
refuses 'a file without end' 'larger than 1 MiB' pfmon -c /dev/zero -- true

finish
