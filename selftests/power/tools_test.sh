#!/bin/bash
# SPDX-License-Identifier: MIT
# The tools on ppc64le: what they give is true, and what they cannot give is said.
# Runs on: power

# shellcheck source=selftests/profile/profile.sh
. ../profile/profile.sh

work=$here/../pfmon/work

said() { pfmon "$@" 2>&1; }

# whole STACK: of the samples in its last function, the percentage that have that stack.
whole()
{
	grep -F ";${1##*;} " stacks | share_of "$1"
}

# The emulator counts the kernel's instructions too, such as those of the exec.
check_range 'instructions are counted' 100e6 102e6 \
	"$(said -x, -e instructions -- "$work" 'do' 100000000 | sed -n '1s/,.*//p')"
check_match 'by perf, and -I says why' 'cpu +perf +4 +the perfmon module is for x86-64' "$(said -I)"
check_equal 'nothing tells the user to load it' 0 "$(said -- true | grep -c modprobe)"

record run -g -- "$here/frames" 3000000
folded run | grep -E '(middle|_leaf) ' >stacks
check_equal '-g: no stack has a false frame, or lacks one unmarked' '' \
	"$(grep -vE '(^|;)main;(\[cut\];)?middle(;(bare|roomy)_leaf)? |;\[cut\];middle ' stacks)"
check_equal 'a leaf without a frame always has its callers' 100.00 "$(whole 'main;middle;bare_leaf')"
check_equal 'so has one with a frame' 100.00 "$(whole 'main;middle;roomy_leaf')"
check_range 'and one that makes calls, but around its entry and exit' 50 100 "$(whole 'main;middle')"
check_match 'a whole stack is not marked' '^[^[]*main;middle' "$(head -n 1 stacks)"
check_match 'lines are found' 'frames.c:[0-9]+' "$(hottest --by=line run)"

check_match 'loops are said not to be' 'loops are found only in x86-64 and arm64' \
	"$(pfmon-report --by=loop run 2>&1)"
check_match 'unwinding by DWARF is refused' 'use -g' "$(said --call-graph=dwarf -- true)"
check_match 'so are code triggers' 'triggers are for arm64 and x86-64' \
	"$(said --trigger-code-start-address=first -- touch ran)"
check 'before the command runs' test ! -e ran

EVENT=page-faults OMP_WAIT_POLICY=passive mpiexec -n 4 pfmon --save=job -e page-faults -- \
	"$here/../report/solver" 20000 2>/dev/null
check_match 'the imbalance of an MPI job is found' ' 120,[0-9]{3} .* rank 2' "$(pfmon-report job)"
finish
