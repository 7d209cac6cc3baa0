# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# TAP for shell tests. Each function but finish reports one case, named by its
# first argument. The plan comes last, so a test that dies early has none and fails.

tap_cases=0
tap_failures=0

tap_pass()
{
	echo "ok $((++tap_cases)) $1"
}

# tap_fail NAME EXPLANATION
tap_fail()
{
	tap_failures=$((tap_failures + 1))
	echo "# ${2//$'\n'/$'\n'# }"
	echo "not ok $((++tap_cases)) $1"
}

# check NAME COMMAND...: COMMAND succeeds. It runs in this shell, and what it
# prints is shown only if it fails.
check()
{
	local tap_name=$1 tap_output

	shift
	tap_output=$(mktemp)
	if "$@" >"$tap_output" 2>&1; then
		tap_pass "$tap_name"
	else
		tap_fail "$tap_name" "status $? from: $*"$'\n'"$(tail -n 60 "$tap_output")"
	fi
	rm -f "$tap_output"
}

# check_equal NAME WANTED GOT
check_equal()
{
	if [ "$2" = "$3" ]; then
		tap_pass "$1"
	else
		tap_fail "$1" "wanted: $2"$'\n'"got:    $3"
	fi
}

# check_range NAME LOW HIGH GOT: GOT is a number, whole or not, within the bounds.
check_range()
{
	if [[ $4 =~ ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$ ]] &&
	   LC_ALL=C awk "BEGIN { exit !($2 <= $4 && $4 <= $3) }"; then
		tap_pass "$1"
	else
		tap_fail "$1" "wanted: $2 to $3"$'\n'"got:    $4"
	fi
}

# check_match NAME REGEX TEXT: an extended expression matches TEXT, or a line of it.
check_match()
{
	if [[ $3 =~ $2 ]] || { [[ $2 != *$'\n'* ]] && grep -qE -- "$2" <<<"$3"; }; then
		tap_pass "$1"
	else
		tap_fail "$1" "wanted: $2"$'\n'"got:    $3"
	fi
}

# skip NAME REASON: the runner accepts it only if the directory's skips.txt does.
skip()
{
	tap_pass "$1 # SKIP $2"
}

finish()
{
	echo "1..$tap_cases"
	exit $((tap_failures > 0))
}
