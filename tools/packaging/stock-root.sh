# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the parts of "make check-deb" share: Debian's own root and kernel.

# shellcheck source=tools/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=tools/vm/debian.sh
. "$top/tools/vm/debian.sh"

install_packages mmdebstrap libarchive-tools
release=$(ls "$("$top/tools/vm/fetch" kernel x86_64 6.1)/modules")
readonly ADMINISTRATION=linux-headers-$release,kmod,mokutil,net-tools,openssl,procps,sudo,systemd,udev

# start_in NAME: build/check-deb/NAME is emptied, and its check/ has what every guest needs.
start_in()
{
	local directory=$top/build/check-deb/$1

	rm -rf "$directory"
	mkdir -p "$directory"
	cd "$directory" || exit
	cp -r "$top/tools/packaging/guest" check
	cp "$top"/{README.md,Documentation/*.md,selftests/tap.sh} check
}

# make_stock_root PACKAGES [MMDEBSTRAP-OPTION]...: writes root.cpio, whose user admin has sudo.
make_stock_root()
{
	# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root
	debian_sources | mmdebstrap --quiet --variant=minbase --include="$ADMINISTRATION,$1" \
		--aptopt='APT::Get::Assume-Yes "true"' \
		--customize-hook='chroot "$1" useradd --create-home --shell /bin/bash admin' \
		--customize-hook='echo "admin ALL=NOPASSWD: ALL" >"$1/etc/sudoers.d/admin"' \
		--customize-hook='echo "127.0.0.1 localhost guest" >"$1/etc/hosts"' \
		"${@:2}" --skip=output/dev "$RELEASE" root.tar -
	bsdtar -cf root.cpio --format=newc @root.tar
	rm root.tar
}

# Prints a root that has only what the packages of "make deb" depend on.
root_for_packages()
{
	local deb needs

	needs=$(for deb in "$top"/build/deb/*.deb; do dpkg-deb --field "$deb" Depends; done |
		tr , '\n' | sed 's/^ //' | grep -v pfmon | sort -u | paste -sd ,)
	echo "$(cached stock-root "$ADMINISTRATION $needs" make_stock_root apt \
		--customize-hook="chroot \"\$1\" apt-get -qq satisfy --no-install-recommends '$needs' >/dev/null"
	)/root.cpio"
}

# boot_stock_root CPIO SCRIPT [RUN-OPTION]...
boot_stock_root()
{
	"$top/tools/vm/run" --arch x86_64 --kernel 6.1 --root "$1" --memory 6144 --timeout 7200 \
		--put check "${@:3}" -- "check/$2"
}
