# SPDX-License-Identifier: MIT
ifeq ($(MACHINE),x86_64)
$(call tests,$(d)/probe.c)
endif
