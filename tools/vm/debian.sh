# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Debian's packages for any architecture, without touching the host's dpkg.

readonly RELEASE=bookworm NEXT_RELEASE=trixie

# Debian's own entries among the host's apt sources, which name the mirrors.
debian_sources()
{
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Identifier: Packages' |
		grep -E " $RELEASE(-updates|-security)? main$" | sort -u | sed 's/^/deb /'
}

# The next release and its backports, from the same mirror.
next_sources()
{
	debian_sources | awk -v now=$RELEASE -v later=$NEXT_RELEASE \
		'$3 == now { $3 = later; print; $3 = later "-backports"; print }' | grep .
}

# use_apt ARCH [next]: until the calling shell exits, apt works on a private state
# in which nothing is installed.
use_apt()
{
	local state=$cache/apt-$RELEASE-$1${2:+-$2}

	mkdir -p "$state"/{lists,archives}/partial "$state/empty"
	exec 8>"$state/lock"
	flock 8
	unset APT_CONFIG
	"${2:-debian}_sources" >"$state/sources.list" ||
		die "this machine's apt sources have no mirror of Debian $RELEASE"
	: >"$state/status"
	cat >"$state/apt.conf" <<-EOF
		APT::Architecture "$1";
		APT::Architectures { "$1"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Retries "3";
		Acquire::Languages "none";
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/empty";
	EOF
	[ -z "${2-}" ] ||
		echo "APT::Default-Release \"$NEXT_RELEASE-backports\";" >>"$state/apt.conf"
	export APT_CONFIG=$state/apt.conf
	apt-get -qq update
}

# dependency PACKAGE PATTERN: the dependency whose name starts with PATTERN.
# Kernel packages are renamed by every security update.
dependency()
{
	apt-cache depends "$1" | sed -n "s/^ *Depends: \($2.*\)/\1/p" | grep -m 1 . ||
		die "the mirror has no $1, or it does not depend on $2"
}

# unpack DIRECTORY PACKAGE...
unpack()
{
	local directory=$1 downloads deb

	shift
	downloads=$(mktemp -d "$PWD/debs.XXXXXX")
	env -C "$downloads" apt-get -qq download "$@"
	mkdir -p "$directory"
	for deb in "$downloads"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$directory" --keep-directory-symlink --no-same-owner
	done
	rm -r "$downloads"
}

# with_dependencies PACKAGE...
with_dependencies()
{
	apt-get --simulate -qq install "$@" | awk '$1 == "Inst" { print $2 }'
}

# fetch_source PACKAGE: unpacks Debian's source in the current directory.
fetch_source()
(
	local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list"
		   -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")

	install_packages dpkg-dev
	use_apt "$(dpkg --print-architecture)"
	mkdir -p lists/partial
	debian_sources | sed 's/^deb /deb-src /' >sources.list
	"${apt[@]}" update
	"${apt[@]}" source "$1" >/dev/null
)
