# SPDX-License-Identifier: MIT
#
# perfmon.ko, and the selftests' modules. kbuild writes beside its sources, so
# it is given a tree of links to them.

kmod_sources := $(shell find $(wildcard kmod include/uapi) /dev/null \
			-type f \( -name '*.[chS]' -o -name Kbuild \))
test_module_sources := $(foreach name,$(test_modules),$(module_sources-$(name)))
test_module_sources += $(wildcard $(addsuffix *.h,$(sort $(dir $(test_module_sources)))))

# $(call link_sources,FILES,DIRECTORY)
link_sources = mkdir -p $2 && find $2 -xtype l -delete && \
	for file in $1; do \
		[ -L $2/$$file ] || { mkdir -p $2/$${file%/*} && ln -sr $$file $2/$$file; }; \
	done

ifeq ($(TARGET),host)

KDIR ?= /lib/modules/$(shell uname -r)/build
K := $(B)/test-modules
kbuild = $(MAKE) -C '$(KDIR)' CONFIG_PERFMON=m M='$(CURDIR)/$1'
kbuild_with_tests = $(call kbuild,$K/src)
stock_modules = mkdir -p $K/root/usr/lib/modules/$$(uname -r) && \
	(cd $K/root/usr/lib/modules/* && touch modules.order modules.builtin modules.builtin.modinfo)

.PHONY: kernel-headers modules modules_install test-modules

kernel-headers:
	@test -f '$(KDIR)/Makefile' || { echo "There are no kernel headers in $(KDIR):" \
		"install them (linux-headers or kernel-devel), or set KDIR." >&2; exit 1; }

modules: kernel-headers
	$(Q)$(call link_sources,$(kmod_sources),$(B)/modules)
	+$(Q)$(call kbuild,$(B)/modules/kmod) modules
	@echo "The module is $(B)/modules/kmod/perfmon.ko."

# kbuild skips depmod where the headers come without a System.map, as Debian's do.
modules_install: modules
	+$(Q)$(call kbuild,$(B)/modules/kmod) modules_install
	$(Q)PATH=$$PATH:/sbin depmod -b '$(or $(INSTALL_MOD_PATH),/)' \
		$$(cut -s -d '"' -f 2 '$(KDIR)/include/generated/utsrelease.h')

test-modules: $K/built

# Only kbuild knows whether the kernel has changed.
$K/built: kernel-headers

$K/src:
	$(Q)mkdir -p $@

else ifdef KERNEL

kernel := $(or $(shell tools/vm/fetch kernel $(TARGET) $(KERNEL)),$(error no kernel))
K := $(B)/$(notdir $(kernel))
stock_modules = mkdir -p $K/root/usr/lib && cp -r $(kernel)/modules $K/root/usr/lib

# kbuild runs in a directory of links to the kernel's own. From there the sources
# have the same path in every checkout, so all checkouts share what ccache has.
kbuild_with_tests = CCACHE_BASEDIR='$(CURDIR)' CCACHE_NOHASHDIR=1 \
	PATH='$(kernel)/bin':$$PATH KBUILD_OUTPUT='$(CURDIR)/$K' \
	$(MAKE) -C $K -f $(kernel)/source/Makefile M='$(CURDIR)/$K/src' W=1 \
	ARCH=$(TARGET) CROSS_COMPILE=$(CROSS) CC='$(CCACHE) $(CROSS)gcc' \
	CONFIG_PERFMON=m CONFIG_DEBUG_INFO_BTF_MODULES=

.PHONY: modules sparse

modules: $K/built

sparse: MAKEOVERRIDES :=
sparse: modules
	+$(Q)$(kbuild_with_tests) C=2 modules

$K/src:
	$(Q)mkdir -p $@ && ln -sf -t $K $(wildcard $(addprefix $(kernel)/objtree/, \
		.config .kernelvariables Module.symvers arch include scripts tools))

endif

define test_module_kbuild

obj-m += $1.o
$1-y := $(addsuffix .o,$(basename $(module_sources-$1)))
endef

define kbuild_file
subdir-ccflags-y := $(if $(WERROR),-Werror) -Wno-missing-include-dirs
ccflags-y := -I$$(src)/kmod -I$$(src)/include -I$$(src)/include/uapi
obj-m += $(if $(wildcard kmod/Kbuild),kmod/)
$(foreach name,$(test_modules),$(call test_module_kbuild,$(name)))
endef

ifeq ($(TARGET)$(if $K,:),ppc64le:)
# The module does not drive this PMU, so the guest has only the kernel's own.
$K/built:
	$(Q)$(stock_modules) && PATH=$$PATH:/sbin depmod -b $K/root/usr $$(ls $(kernel)/modules)
	$(Q)touch $@
else ifdef K
# All the modules, in $K/root, where modprobe finds them.
$K/built: MAKEOVERRIDES :=
$K/built: $(kmod_sources) $(test_module_sources) | $K/src
	$(call say,KBUILD)
	$(file >$K/src/Kbuild,$(kbuild_file))
	$(Q)rm -rf $@ $K/root && $(call link_sources,$(kmod_sources) $(test_module_sources),$K/src)
	+$(Q)$(kbuild_with_tests) modules
	$(Q)$(stock_modules)
	$(Q)cd $K && for module in $$(sed 's/\.k\?o$$/.ko/; s|^.*/src/||' src/modules.order); do \
		$(CROSS)strip -g -o $$(echo root/usr/lib/modules/*)/$${module##*/} src/$$module; \
	done
	$(Q)cd $K/root && PATH=$$PATH:/sbin depmod -b usr $$(ls usr/lib/modules)
	$(Q)touch $@
endif
