#!/bin/bash
# SPDX-License-Identifier: MIT
# Each kernel option in install.md's table stops the build, by name, when it is wrong.
# Runs on: host

# shellcheck source=selftests/tap.sh
. ../tap.sh

cd "$TMPDIR" || exit
table=$(sed -n '/^## Kernel options/,/^## Sec/p' "$SRCDIR/Documentation/install.md" |
	grep '^|.*CONFIG_' | cut -d '|' -f 2)
mkdir checkout
ln -s "$SRCDIR"/{Makefile,tools} checkout
cp -r "$SRCDIR"/{kmod,include} checkout

# headers_with ARCH SED-SCRIPT: Debian's headers, with their configuration edited.
headers_with()
{
	local kernel

	kernel=$("$SRCDIR/tools/vm/fetch" kernel "$1" 6.12)
	rm -rf headers
	mkdir -p headers/include/config
	ln -s "$kernel"/objtree/{.config,Module.symvers,arch,scripts,tools} headers
	ln -s "$kernel/objtree/include/generated" headers/include
	sed -E "$2" "$kernel/objtree/include/config/auto.conf" >headers/include/config/auto.conf
	echo "include $kernel/source/Makefile" >headers/Makefile
}

# stops NAME REGEX ARCH SED-SCRIPT
stops()
{
	local log cross=${3/arm64/aarch64}-linux-gnu-

	headers_with "$3" "$4"
	log=$(make -C checkout modules KDIR="$PWD/headers" ARCH="$3" CROSS_COMPILE="$cross" 2>&1)
	check_match "$1" "^2 0 .*$2" "$? $(grep -c ' CC ' <<<"$log") $(grep -F '*** perfmon' <<<"$log")"
}

while read -r row; do
	[[ $row == *arm64* ]] && arch=arm64 || arch=x86_64
	for option in ${row//[\`,]/}; do
		if [[ $option == CONFIG_* && $row == not* ]]; then
			stops "with $option" "without $option: " "$arch" "\$a $option=y"
		elif [[ $option == CONFIG_* ]]; then
			stops "without $option" "with $option .*to " "$arch" "/^$option=/d"
		fi
	done
done <<<"$table"
stops 'another architecture' 'x86-64 and arm64 alone' x86_64 '/^CONFIG_X86_64=/d'

check_equal 'the table has every option that the build asks for' \
	"$(sed -En 's/^\$\(call perfmon-need,([A-Z_]+),.*/CONFIG_\1/p' "$SRCDIR/kmod/Kbuild" | sort)" \
	"$(grep -v '^ not' <<<"$table" | grep -oE 'CONFIG_[A-Z_]+' | sort)"
finish
