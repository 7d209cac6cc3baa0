# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the rig's scripts share: errors, the host's packages and the cache.

set -euo pipefail
shopt -s inherit_errexit nullglob

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${PERFMON_CACHE:-${XDG_CACHE_HOME:-~/.cache}/perfmon}
PATH=$PATH:/usr/sbin:/sbin

# Not the command's own status, as with env and timeout.
readonly RIG_FAILED=125

die()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit $RIG_FAILED
}

# Sets triplet and debian_arch for a guest's architecture.
# shellcheck disable=SC2034
describe_arch()
{
	case $1 in
	arm64) triplet=aarch64-linux-gnu debian_arch=arm64 ;;
	x86_64) triplet=x86_64-linux-gnu debian_arch=amd64 ;;
	ppc64le) triplet=powerpc64le-linux-gnu debian_arch=ppc64el ;;
	*) die "no architecture '$1': choose arm64, x86_64 or ppc64le" ;;
	esac
}

# package_list LIST...: the names in tools/build/packages/LIST.txt.
package_list()
{
	local list

	for list; do
		sed 's/#.*//' "$top/tools/build/packages/$list.txt"
	done | xargs -n 1 | LC_ALL=C sort -u
}

# install_packages NAME...: installs on the host those that it lacks.
install_packages()
{
	local missing apt=(env DEBIAN_FRONTEND=noninteractive
			   apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3)

	command -v dpkg-query >/dev/null || die "the guests need a Debian 12 host"
	mapfile -t missing < <(printf '%s\n' "$@" | grep -vxFf <(
		dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'))
	((${#missing[@]})) || return 0
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	echo "Installing ${missing[*]}" >&2
	# A third party's repository that is out of reach must not stop us.
	"${apt[@]}" update >&2 </dev/null || :
	"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null </dev/null ||
		die "cannot install ${missing[*]}"
}

# install_lists LIST...
install_lists()
{
	local names

	mapfile -t names < <(package_list "$@")
	install_packages "${names[@]}"
}

# cached NAME KEY FUNCTION [ARG]...
# Prints a directory of the cache, which FUNCTION fills, as its working
# directory, if it is not there yet. The directory is named after KEY and the
# text of FUNCTION, and appears whole or not at all, so checkouts of different
# versions can share one cache at the same time.
cached()
{
	local name=$1 key=$2 entry

	shift 2
	entry=$cache/$name-$({ echo "$key"; declare -f "$1"; } | sha256sum | cut -c -12)
	if [ ! -d "$entry" ]; then
		mkdir -p "$cache"
		(fill_entry "$@") 9>"$entry.lock" >&2 </dev/null
	fi
	echo "$entry"
}

fill_entry()
{
	flock 9
	[ ! -d "$entry" ] || return 0
	echo "Preparing $name in $cache"
	rm -rf "$entry.new"
	mkdir "$entry.new"
	(cd "$entry.new"; "$@")
	mv -T "$entry.new" "$entry"
}

# build ARG...: make, silent unless it fails, and one at a time in a checkout.
build()
{
	local log

	mkdir -p "$top/build"
	log=$(env -u MAKEFLAGS -u MAKELEVEL flock "$top/build/lock" \
		make --no-print-directory -C "$top" -j "$(nproc)" -O "$@" 2>&1 </dev/null) && return
	grep -vE '^  [A-Z]+ ' <<<"$log" >&2
	die "the build failed"
}

# archive: the files named on standard input, as part of an initramfs.
archive()
{
	cpio --quiet --create --null --format=newc --owner=0:0
}
