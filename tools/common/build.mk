# SPDX-License-Identifier: MIT
# What the commands share. Link $(TOOLS_COMMON), and compile with -Itools/common.

common_sources := $(wildcard $(d)/*.c)
objects += $(call objects_of,$(common_sources))
TOOLS_COMMON := $(B)/obj/$(d)/common.a -ljansson

$(B)/obj/$(d)/common.a: $(call objects_of,$(common_sources)) $(d)/
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# The commands look for these from their own place, in the build tree as when installed.
metric_groups := $(wildcard $(d)/metrics/*.metrics)
METRIC_GROUPS := $(metric_groups:$(d)/%=$(B)/share/pfmon/%)
$(call product,$(METRIC_GROUPS))
$(call install,$(metric_groups),$(dir $(BINDIR))share/pfmon/metrics)

$(B)/share/pfmon/metrics/%: $(d)/metrics/%
	$(call say,COPY)
	$(Q)cp $< $@
