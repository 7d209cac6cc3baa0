# SPDX-License-Identifier: MIT
# shellcheck shell=bash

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
