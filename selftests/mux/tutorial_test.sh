#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs each command of the policy tutorial: in a guest if it needs the module.
# Runs on: host
. ../tap.sh

cd "$TMPDIR" || exit
awk '/^## / { step = $2 + 0 } /^```$/ { inside = 0 } inside { print >"step" step } /^```sh/ { inside = 1 }' \
	"$SRCDIR/Documentation/policy-tutorial.md"
check_equal 'all of its steps are run here' 'step1 step2 step3 step4 step5' "$(echo step*)"

check 'recording' "$SRCDIR/tools/vm/run" --exact --put step1 --get run.trace -- sh -e step1
check 'writing the policy' sh -e step2
replayed=$(sh -e step3 2>&1)
check_match 'replaying it' '^ *wary +trapezoid +5 +[0-9]+us +[0-9]+\.[0-9]+%' "$replayed"
check_equal 'the plot has each point' 8 "$(grep -c '<circle' wary.svg)"

# The guest's kernel and module stand in for this machine's.
kernel=$("$SRCDIR/tools/vm/fetch" kernel arm64 6.12)
mkdir -p headers checkout/build/host/modules/kmod work
ln -s "$kernel"/objtree/{.config,Module.symvers,arch,include,scripts} headers
echo "include $kernel/source/Makefile" >headers/Makefile
ln -s "$SRCDIR"/{kmod,include} checkout
ln -s "$SRCDIR/build/arm64/${kernel##*/}/src/Module.symvers" checkout/build/host/modules/kmod
mv wary.c work
check 'building the module' env -C work KDIR="$PWD/headers" PERFMON="$PWD/checkout" \
	MAKEFLAGS='ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- CONFIG_DEBUG_INFO_BTF_MODULES=' \
	sh -e ../step4

live=$("$SRCDIR/tools/vm/run" --exact --put step5 --put work/wary.ko -- sh -e step5 2>&1)
check_equal 'measuring it live' 0 $?
check_range 'the estimates average out near the exact count' 0.95 1.05 "$(tr -d , <<<"$live" |
	awk '$2 == "instructions:u" { if (++n <= 24) sum += $1; else print sum / 24 / $1 }')"

finish
