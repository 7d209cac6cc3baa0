# SPDX-License-Identifier: MIT
$(call helper,print_rules,$(d)/print_rules.c kmod/pmu/x86_rules.c)
$(call cflags,$(d)/print_rules.c kmod/pmu/x86_rules.c,-Ikmod)

ifeq ($(MACHINE),x86_64)
$(call tests,$(d)/guest.c $(d)/probe.c $(addprefix selftests/kmod/,ring.c support.c work.c worker.c),-z now)
endif
