# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Lets a sampled script wait, on a machine that may keep any process waiting. The
# polling is done here, outside the script, so that it takes none of the samples.

# asleep PID: so pfmon has taken each signal and mapping so far, since they wake it.
asleep()
{
	until grep -q '^State:.S' "/proc/$1/status"; do sleep 0.01; done
}

user_ticks()
{
	cut -d ' ' -f 14 "/proc/$1/stat"
}

# worked PID: it has run for at least 20 ms more in user mode.
worked()
{
	local enough=$(($(user_ticks "$1") + 3))

	while [ "$(user_ticks "$1")" -lt $enough ]; do sleep 0.01; done
}

# record_script SCRIPT [OPTION]... -- [WRAPPER]...: SCRIPT may call "await asleep|worked PID".
record_script()
{
	local condition pid

	mkfifo question answer
	while read -r condition pid <question && [ "$pid" ]; do
		"$condition" "$pid"
		echo >answer
	done &
	# shellcheck disable=SC2016 # for the inner shell
	record run "${@:2}" sh -c 'await() { echo "$@" >question; read -r _ <answer; }; '"$1" >/dev/null
	echo >question
	wait $!
	rm question answer
}
