# SPDX-License-Identifier: MIT
# What the commands share. Link $(TOOLS_COMMON), and compile with -Itools/common.

common_sources := $(wildcard $(d)/*.c)
objects += $(call objects_of,$(common_sources))
TOOLS_COMMON := $(B)/obj/$(d)/common.a -ljansson

$(B)/obj/$(d)/common.a: $(call objects_of,$(common_sources)) $(d)/
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
