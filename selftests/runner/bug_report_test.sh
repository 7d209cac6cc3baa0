#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: nomodule
# The report runs what is meant for silicon and nothing else, and hides no failure.

. ../tap.sh

tree=$TMPDIR/selftests
mkdir -p "$tree/fake"
cp -r ../runner ../tap.sh "$tree"
rm "$tree"/runner/*_test.sh

# fake FILE PLACES SCRIPT
fake()
{
	printf '# Runs %s: %s\n. ../tap.sh\n%s\n' on "$2" "$3" >"$tree/fake/$1"
}

fake loaded_test.sh 'exact silicon' 'check loaded test -e /sys/module/perfmon; finish'
fake emulated_test.sh exact 'check emulated false; finish'
fake cost_bench.sh silicon 'echo the cost'

report=$("$tree/runner/bug-report")
check_equal 'a good machine passes' 0 $?
check_match 'it names the kernel' "$(uname -r | tr + .)" "$report"
check_match 'only tests for silicon run, with the module' '^1 passed, 0 failed' "$report"
check_match 'benchmarks run' '^the cost$' "$report"
check 'the module is unloaded again' test ! -e /sys/module/perfmon

fake broken_test.sh silicon 'check broken false; finish'
report=$("$tree/runner/bug-report")
check_equal 'a failure fails' 1 $?
check_match 'and is named' '^FAIL silicon fake/broken_test: broken$' "$report"
finish
