# SPDX-License-Identifier: MIT

report_sources := $(filter-out $(d)/profile%,$(wildcard $(d)/*.c))
$(call program,pfmon-report,$(report_sources),$(TOOLS_COMMON) -lm)
$(call cflags,$(report_sources),-Itools/common)
