# SPDX-License-Identifier: MIT
# Programs here are built for Debian's libpapi. Ours is beside them, in ours/.

ifneq ($(TARGET),host)
$(call tests,,-lpapi $(call runpath,ours))
$(call helper,timer,$(d)/timer.c,-lpapi)
$(call test_needs,$(B)/$(d)/ours/$(notdir $(LIBPAPI)))

$(B)/$(d)/ours/$(notdir $(LIBPAPI)): $(LIBPAPI)
	$(Q)install -D $< $@
endif
