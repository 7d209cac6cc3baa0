# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# from-source's steps with podman. The image is made of ./app, a known loop, and the installed pfmon.

# This guest has no systemd, no network and no overlayfs, and its root cannot be pivoted.
cat >/etc/containers/containers.conf <<-EOF
	[containers]
	netns = "none"
	log_driver = "k8s-file"
	[engine]
	cgroup_manager = "cgroupfs"
	events_logger = "none"
	no_pivot_root = true
	pull_policy = "never"
EOF
printf '%s\n' '[storage]' 'driver = "vfs"' 'runroot = "/run/containers"' \
	'graphroot = "/var/lib/containers"' >/etc/containers/storage.conf

# contained SUDO PODMAN-OPTIONS PFMON-OPTIONS: the manual's command, with more options.
contained()
{
	as_admin "$1 $(printed 'podman run' | sed "s|IMAGE pfmon|--rm $2 localhost/app pfmon $3|") 50000000"
}

programs=(/usr/local/bin/pfmon "$PWD/app")
{ printf '%s\n' "${programs[@]}" /etc/ld.so.cache; ldd "${programs[@]}" | grep -o '/[^ ]* '; } |
	xargs realpath -s | sort -u | tar -chf image.tar --transform "s|^${PWD#/}/||" -T - 2>/dev/null

follow 'jq '
for sudo in '' sudo; do
	engine="${sudo:+sudo }podman"
	check "$engine imports the image" as_admin "$engine import image.tar localhost/app"
	check_match "$engine run: the module counts" '50,[0-4][0-9]{2},[0-9]{3} +instructions +perfmon' \
		"$(contained "$sudo" '' '')"
	check_match 'the default profile refuses software events, and the remedy is named' \
		'allow perf_event_open' "$(contained "$sudo" '' '-e task-clock')"
	check_match "the manual's profile allows them" '[0-9] +page-faults +perf' \
		"$(contained "$sudo" "$(printed --security-opt)" '-e page-faults')"
done
check_match 'CAP_SYS_ADMIN allows them too' '[0-9] +page-faults +perf' \
	"$(contained sudo --cap-add=SYS_ADMIN '-e page-faults')"
check_match 'without the device, the remedy is named' 'pass the device into this container' \
	"$(as_admin 'podman run --rm localhost/app pfmon -e instructions -- ./app 1')"
