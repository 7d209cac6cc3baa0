#!/bin/bash
# SPDX-License-Identifier: MIT
# Each example of our commands in the user's pages and in --help works as it is printed.
# Runs on: amd

# shellcheck source=selftests/tap.sh
. ../tap.sh

here=$PWD

# The commands in a page's blocks, and the whole ones in its sentences and tables.
examples_in()
{
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	case $1 in
	*.md) sed -nE '/^```/,/^```/p; s/.*`(pfmon[^`]* (run|after|\.\/solver))`.*/\1/p' "$1" ;;
	*.1) sed -nE '/^\.(nf|EX)/,/^\.(fi|EE)/{ s/\\-/-/g; /\\e$/{ N; s/\\e\n//; s/\\-/-/g; }; p; }' "$1" ;;
	*) "$1" --help | sed -nE '/^Examples/,/^$/{ s/^  //; s/  .*//; p; }' ;;
	esac | grep -E '^(pfmon[a-z-]*|mpiexec) '
}

# What the examples take for granted.
mkdir "$TMPDIR/given" && cd "$TMPDIR/given" || exit
cp "$here/solver" solver
cp solver app
echo text >file
for run in run before after; do
	pfmon -e cycles,instructions --sample --save=$run -- ./solver 2>/dev/null
done
sleep 1000 &
running=$!
declare -A seen

for page in "$here"/pages/* pfmon pfmon-report; do
	rm -rf "$TMPDIR/page"
	cp -r "$TMPDIR/given" "$TMPDIR/page" && cd "$TMPDIR/page" || exit
	mapfile -t examples < <(examples_in "$page")
	check_range "${page##*/} has examples" 1 100 ${#examples[@]}
	for example in "${examples[@]}"; do
		[ -z "${seen[$example]-}" ] || continue
		seen[$example]=1
		check "${page##*/}: ${example%% #*}" bash -c "${example/-p 1234/-p $running}"
	done
	cd .. || exit
done
kill $running

finish
