#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What the soak's tasks and the guest's CPUs are doing. Stacks of those that are
# running go to the console, which a crash then saves from a guest that cannot stop.

for task in /proc/[0-9]*/task/*; do
	read -ra stat <"$task/stat"
	[[ ${stat[1]} == '(soak)' || ${stat[2]} == [RD] ]] || continue
	echo "${task##*/} ${stat[1]} ${stat[2]} on CPU ${stat[38]}:" "$(cut -d ' ' -f 2 "$task/stack" | xargs)"
done
cat /sys/devices/system/cpu/online /proc/timer_list
echo 8 >/proc/sys/kernel/printk
for _ in 1 2 3; do
	cat /proc/interrupts
	echo l >/proc/sysrq-trigger
	sleep 0.1
done
sleep 1
echo c >/proc/sysrq-trigger
