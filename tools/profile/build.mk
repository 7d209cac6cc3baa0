# SPDX-License-Identifier: MIT
# The plugin that pfmon samples with, and what pfmon-report adds to its own sources.

profile_shared := $(addprefix $(d)/,analysis.c binary.c map.c model.c store.c symbols.c \
	terminal.c tree.c display.c)
profile_collect := $(addprefix $(d)/,capture.c cfi.c collect.c tasks.c walk.c)
profile_libs := -ldw -lelf -liberty

PROFILE_REPORT_SOURCES := $(profile_shared) $(addprefix $(d)/,debuginfo.c describe.c export.c \
	flow.c html.c load.c loops.c combine.c page.S perfdata.c source.c)
PROFILE_REPORT_LIBS := $(profile_libs) -lcapstone

$(call plugin,libpfmon-profile.so,$(profile_shared) $(profile_collect), \
	$(TOOLS_COMMON) $(profile_libs) -lm -z defs -Xlinker --exclude-libs=ALL)
$(call cflags,$(wildcard $(d)/*.c),-Itools/common -fvisibility=hidden \
	-Wno-missing-field-initializers)

$(call objects_of,$(d)/page.S): $(wildcard $(d)/page/*)
