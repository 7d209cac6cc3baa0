#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host
# The runner takes nothing for a pass but a pass.

. ../tap.sh

mkdir -p "$TMPDIR"/selftests/{runner,fake}
cp execute "$TMPDIR/selftests/runner"
cp ../tap.sh "$TMPDIR/selftests"
echo 'fake/a_test: listed # SKIP' >"$TMPDIR/skips.txt"

judge()
{
	awk -f tally.awk "$TMPDIR/skips.txt" "$TMPDIR/log.tap" | tail -n 1 | tr -cd '0-9 ' | xargs
	echo "status ${PIPESTATUS[0]}"
}

# verdict SCRIPT: passed, failed and skipped, and the status, for a test with that text.
verdict()
{
	echo ". ../tap.sh; $1" >"$TMPDIR/selftests/fake/a_test.sh"
	{
		echo '# host'
		"$TMPDIR/selftests/runner/execute" selftests/fake/a_test.sh
	} >"$TMPDIR/log.tap"
	judge | xargs
}

check_equal 'passes' '4 0 0 status 0' "$(verdict 'check a true; check_equal b 1 1
	check_range c -1 2 1.5; check_match d ^y "$(printf "x\ny")"; finish')"
check_equal 'failures' '0 5 0 status 1' "$(verdict 'check a false; check_equal b 1 2
	check_range c 1 2 3; check_range d 0 2 ""; check_match e ^y xy; finish')"
check_equal 'no plan' '1 1 0 status 1' "$(verdict 'check a true')"
check_equal 'a broken plan' '1 1 0 status 1' "$(verdict 'echo 1..2; check a true')"
check_equal 'no cases' '0 1 0 status 1' "$(verdict finish)"
check_equal 'a bad status' '1 1 0 status 1' "$(verdict 'check a true; echo 1..1; exit 3')"
check_equal 'a time-out' '1 1 0 status 1' \
	"$(SELFTEST_TIMEOUT=2 verdict 'check a true; echo 1..1; sleep 60')"
check_equal 'a listed skip' '1 0 1 status 0' "$(verdict 'check a true; skip listed why; finish')"
check_equal 'another skip' '1 1 0 status 1' "$(verdict 'check a true; skip other why; finish')"

verdict 'check a true; finish' >/dev/null
echo "run: the guest's kernel reported a fault" >>"$TMPDIR/log.tap"
check_equal 'a guest that fails after its tests' '1 1 0 status 1' "$(judge | xargs)"
sed -i '/^ok/,$d' "$TMPDIR/log.tap"
check_match 'a log that stops short' 'status 1' "$(judge)"
finish
