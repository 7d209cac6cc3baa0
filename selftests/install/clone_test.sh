#!/bin/bash
# SPDX-License-Identifier: MIT
# A clone builds without kernel headers, and what it installs needs nothing of it.
# Runs on: host

# shellcheck source=selftests/tap.sh
. ../tap.sh

work=$(realpath ../pfmon/work)
cd "$TMPDIR" || exit
export EVENT=page-faults

# Of the tree as it stands, which need not be committed, or be a repository at all.
clone()
{
	local -x GIT_CONFIG_GLOBAL=/dev/null

	git init -q --bare origin &&
		git --git-dir=origin --work-tree="$SRCDIR" add --all &&
		git --git-dir=origin --work-tree="$SRCDIR" -c user.name=test -c user.email=test \
			commit -qm test &&
		git clone -q origin checkout
}

# The flags are the tests' own, so that ccache knows the objects.
make_there()
{
	PERFMON_CACHE=$TMPDIR/cache make -C checkout -j 2 WERROR=1 KDIR="$TMPDIR/no-headers" "$@"
}

check 'git clone' clone
check_match 'the module asks for kernel headers' 'no kernel headers in .*no-headers' \
	"$(make_there modules 2>&1)"
check 'user space installs without them' make_there install DESTDIR=../stage PREFIX=/opt/site
check 'and without a download' test ! -e cache
check_equal 'all of it under DESTDIR and PREFIX' '' "$(find stage ! -type d ! -path 'stage/opt/site/*')"
check_equal 'none of it for the kernel' '' "$(find stage -name '*.ko' -o -name Kbuild)"
check_equal 'pkg-config knows the prefix' /opt/site \
	"$(pkg-config --variable=prefix stage/opt/site/lib/pkgconfig/libpfmon.pc)"
check_equal 'each call of the library has a manual page' '' "$(
	nm -D --defined-only --without-symbol-versions stage/opt/site/lib/libpfmon.so |
		awk '$2 == "T" && $3 !~ /fortran/ { print $3 }' |
		while read -r call; do [ -s "stage/opt/site/share/man/man3/$call.3" ] || echo "$call"; done)"
check_equal 'no file names the checkout' '' "$(grep -rlF "$PWD/checkout" stage)"

mv stage/opt/site elsewhere
rm -rf checkout origin stage
PATH=$PWD/elsewhere/bin:/usr/bin:/bin

check_match 'pfmon has its own library' "$PWD/elsewhere/.*libpfmon" "$(ldd elsewhere/bin/pfmon)"
check_range 'and counts' 2000 2400 "$(pfmon -x, -o /dev/stdout -e page-faults -- "$work" 'do' 2000 | cut -d , -f 1)"
check_match 'it has its metrics' ' ipc( |$)' "$(pfmon -m ipc -- true 2>&1)"
check 'and its profiler' pfmon -e page-faults --long-smpl-periods=10 --save=run -- "$work" first 2000
check_match 'pfmon-report names the function' ' (first|effort)' "$(pfmon-report run)"
check 'and writes a page' pfmon-report --html=page.html run
check_match 'pfmon-mux runs' '^pfmon-mux [0-9]' "$(pfmon-mux --version)"
finish
