# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# The guests' kernels. Each maker leaves in the current directory an image to
# boot, modules/RELEASE/ for the guest, source/ and objtree/ for kbuild, and
# bin/ if the kernel needs another compiler than the host's.

# The modules of Debian's own that a guest can load.
readonly STOCK_MODULES='virtio_pci virtio_console msr kvm-amd'

arrange_modules()
{
	local release module

	release=$(ls debs/lib/modules)
	mkdir -p "modules/$release"
	cp "debs/lib/modules/$release"/modules.{builtin,builtin.modinfo,order} "modules/$release"
	depmod -b debs "$release"
	for module in $STOCK_MODULES; do
		modprobe -d debs -S "$release" --quiet --show-depends "$module" || :
	done | awk '$1 == "insmod" { print $2 }' | sort -u | xargs -r cp -t "modules/$release"
	find modules -name '*.xz' -exec unxz {} +
	rm -r debs/lib/modules
}

# Arranges the kernel whose packages are unpacked in debs/.
arrange_packages()
{
	ln -s debs/usr/src/linux-headers-*-common source
	ln -s "debs/usr/src/linux-headers-$(ls debs/lib/modules)" objtree
	arrange_modules
}

# make_kernel FLAVOUR
make_kernel()
{
	local kbuild

	install_lists build vm
	kbuild=$(
		use_apt "$debian_arch"
		image=$(dependency "linux-image-${1#6.1-}" linux-image-)
		headers=${image/image/headers}
		unpack debs "$image" "$headers" "$(dependency "$headers" 'linux-headers-.*-common')"
		dependency "$headers" linux-kbuild-
	)
	(use_apt "$(dpkg --print-architecture)"; unpack debs "$kbuild")
	mv debs/boot/vmlinuz-* image
	arrange_packages
}

# make_power_kernel VERSION: with the 64 KiB pages that clusters use, and nothing for kbuild.
make_power_kernel()
{
	install_lists build vm
	use_apt ppc64el
	unpack debs "$(dependency "linux-image-$1-powerpc64le-64k" linux-image-)"
	mv debs/boot/vmlinux-* image
	arrange_modules
}

# Makes the next release's programs in debs/ run on that release's own libc.
relink_programs()
{
	local libraries program

	libraries=/usr/lib/$(gcc -dumpmachine)
	find debs/usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable |
	while read -r program; do
		loader=$(patchelf --print-interpreter "$program" 2>/dev/null) || continue
		patchelf --set-interpreter "$entry/debs$libraries/${loader##*/}" "$program"
		patchelf --force-rpath --set-rpath "$entry/debs$libraries" "$program"
	done
}

# The newest kernel of the next release's backports, with the compiler that built it.
make_backported_kernel()
{
	local tools compiler

	install_lists build vm
	install_packages patchelf
	tools=$(
		use_apt "$debian_arch" next
		image=$(dependency "linux-image-cloud-$debian_arch" linux-image-)
		headers=${image/image/headers}
		unpack debs linux-{base,binary,modules,headers}-"${image#linux-image-}" \
			"$(dependency "$headers" 'linux-headers-.*-common')"
		dependency "$headers" linux-kbuild-
		dependency "$headers" gcc- | sed "s/for-host.*/${triplet/_/-}/"
	)
	# shellcheck disable=SC2046,SC2086
	(use_apt "$(dpkg --print-architecture)" next; unpack debs $(with_dependencies $tools))
	relink_programs

	compiler=$(basename debs/usr/bin/"$triplet"-gcc-[0-9]*)
	ln -s "$compiler" "debs/usr/bin/$triplet-gcc"
	mkdir bin
	ln -sr debs/usr/bin/"$triplet"-* bin
	ln -s usr/lib debs/lib
	mv debs/lib/modules/*/vmlinuz image
	arrange_packages
}

# make_debug_kernel ARCH CONFIG
make_debug_kernel()
{
	local source kbuild=(make -s -C source O="$PWD/objtree" ARCH="$1" CROSS_COMPILE="$triplet-")

	install_lists build vm
	install_packages bc bison flex libssl-dev
	unset MAKEFLAGS
	source=$("$top/tools/vm/fetch" linux-source)
	mkdir source
	tar -xf "$source/linux.tar.xz" -C source --strip-components 1 --no-same-owner
	echo "$2" >wanted.config
	"${kbuild[@]}" KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig
	! grep -vxFf objtree/.config wanted.config || die "Kconfig turned down the options above"
	"${kbuild[@]}" -j "$(nproc)"

	cp "objtree/$("${kbuild[@]}" image_name | sed 's/\.gz$//')" image
	"${kbuild[@]}" INSTALL_MOD_PATH="$PWD" modules_install
	mv lib/modules .
	rm -r lib modules/*/build source/{Documentation,drivers,fs,net,sound}
	find objtree -name '*.[oa]' -delete
}
