# SPDX-License-Identifier: MIT

report_sources := $(wildcard $(d)/*.c)
$(call program,pfmon-report,$(report_sources) $(PROFILE_REPORT_SOURCES), \
	$(TOOLS_COMMON) $(PROFILE_REPORT_LIBS) -lm)
$(call cflags,$(report_sources),-Itools/common)
