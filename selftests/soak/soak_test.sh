#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: smp
# One round of "make soak", which has each of its stresses.

# shellcheck source=selftests/tap.sh
. ../tap.sh

check_match 'the sentinels stay exact beside every stress' ' 1 rounds passed$' "$(./soak 1 1)"
finish
