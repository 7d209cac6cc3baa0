#!/bin/bash
# SPDX-License-Identifier: MIT
# Regions need no pinning. On arm64 a busy sibling leaks into QEMU's counts.
# Runs on: x86_64:smp
. ../tap.sh
. ./rows.sh

for allowed in 0 1; do
	user_reads $allowed
	measure -e instructions -- ./loops migrate
	check_range "user reads $allowed: a thread changes CPU in a region" 2000000 2002000 \
		"$(inclusive moving)"
done

finish
