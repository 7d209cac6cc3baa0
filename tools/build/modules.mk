# SPDX-License-Identifier: MIT
#
# perfmon.ko. kbuild writes beside its sources, so it is given a tree of links.

kmod_sources := $(shell find $(wildcard kmod include/uapi) /dev/null -type f \( -name '*.[chS]' -o -name Kbuild \))

# $(call link_sources,FILES,DIRECTORY)
link_sources = mkdir -p $2 && find $2 -xtype l -delete && \
	for file in $1; do \
		[ -L $2/$$file ] || { mkdir -p $2/$${file%/*} && ln -sr $$file $2/$$file; }; \
	done

ifeq ($(TARGET),host)

KDIR ?= /lib/modules/$(shell uname -r)/build
kbuild = $(MAKE) -C '$(KDIR)' M='$(CURDIR)/$(B)/modules/kmod' CONFIG_PERFMON=m

.PHONY: modules modules_install

modules:
	@test -f '$(KDIR)/Makefile' || { echo "There are no kernel headers in $(KDIR):" \
		"install them (linux-headers or kernel-devel), or set KDIR." >&2; exit 1; }
	$(Q)$(call link_sources,$(kmod_sources),$(B)/modules)
	+$(Q)$(kbuild) modules
	@echo "The module is $(B)/modules/kmod/perfmon.ko."

modules_install: modules
	+$(Q)$(kbuild) modules_install

else ifdef KERNEL

# For a guest: perfmon.ko, the selftests' modules and a few of the kernel's own.
kernel := $(or $(shell tools/vm/fetch kernel $(TARGET) $(KERNEL)),$(error no kernel))
K := $(B)/$(notdir $(kernel))

test_module_sources := $(foreach name,$(test_modules),$(module_sources-$(name)))
test_module_sources += $(wildcard $(addsuffix *.h,$(sort $(dir $(test_module_sources)))))

define test_module_kbuild

obj-m += $1.o
$1-y := $(addsuffix .o,$(basename $(module_sources-$1)))
endef

define kbuild_file
subdir-ccflags-y := -Werror -Wno-missing-include-dirs
ccflags-y := -I$$(src)/kmod -I$$(src)/include -I$$(src)/include/uapi
obj-m += $(if $(wildcard kmod/Kbuild),kmod/)
$(foreach name,$(test_modules),$(call test_module_kbuild,$(name)))
endef

# kbuild runs in a directory of links to the kernel's own, and names the sources
# by a path that is the same in every checkout, so that all share what ccache has.
kbuild = CCACHE_NOHASHDIR=1 $(MAKE) -C $K -f $(kernel)/source/Makefile M=/proc/self/cwd/src W=1 \
	ARCH=$(TARGET) CROSS_COMPILE=$(CROSS) CC='$(CCACHE) $(CROSS)gcc' \
	CONFIG_PERFMON=m CONFIG_DEBUG_INFO_BTF_MODULES=

$K/src:
	$(Q)mkdir -p $@ && ln -sf -t $K $(wildcard $(addprefix $(kernel)/objtree/, \
		.config .kernelvariables Module.symvers arch include scripts tools))

$K/modules.cpio: MAKEOVERRIDES :=
$K/modules.cpio: $(kmod_sources) $(test_module_sources) | $K/src
	$(call say,KBUILD)
	$(file >$K/src/Kbuild,$(kbuild_file))
	$(Q)$(call link_sources,$^,$K/src)
	+$(Q)$(kbuild) modules
	$(Q)rm -rf $K/root && mkdir -p $K/root/usr/lib && cp -r $(kernel)/modules $K/root/usr/lib
	$(Q)cd $K && for module in $$(sed 's/\.k\?o$$/.ko/' src/modules.order); do \
		$(CROSS)strip -g -o $$(echo root/usr/lib/modules/*)/$${module##*/} $$module; done
	$(Q)cd $K/root && PATH=$$PATH:/sbin depmod -b usr $$(ls usr/lib/modules) && \
		find . | cpio --quiet -o -H newc -R 0:0 >../modules.cpio

.PHONY: modules sparse
modules: $K/modules.cpio

sparse: MAKEOVERRIDES :=
sparse: modules
	+$(Q)$(kbuild) C=2 modules

endif
