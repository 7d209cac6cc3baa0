#!/bin/bash
# SPDX-License-Identifier: MIT
# A stack reaches main() at the most frames, and is cut just short of it at one more.
# Runs on: host slow

# shellcheck source=selftests/profile/profile.sh
. ../profile/profile.sh

# outermost OPTION FRAMES: how many frames are kept up to main(), and what the last are.
outermost()
{
	# Besides recurse() there are main(), outer(), inner() and leaf().
	record run "$1" -- "$here/../profile/callers-fp" deep "$few_rounds" $(($2 - 4))
	hottest run | sed 's/.*;main;/main;/' | awk -F ';' '{ print NF - ($1 == "[cut]"), $1 }'
}

# The leaf keeps no frame, so its caller is found apart from the chain.
check_equal 'a chain of 127 frame pointers' '128 main' "$(outermost -g 128)"
check_equal '... and not 128' '128 [cut]' "$(outermost -g 129)"
check_equal '510 frames in a profile' '510 main' "$(outermost --call-graph=dwarf,32768 510)"
check_equal '... and not 511' '510 [cut]' "$(outermost --call-graph=dwarf,32768 511)"

finish
