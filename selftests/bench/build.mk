# SPDX-License-Identifier: MIT

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
$(call tests,$(addprefix $(d)/,calls.c counters.c interrupts.c meter.c tasks.c))
$(call cflags,$(d)/core_bench.c,-Wno-missing-field-initializers)
$(call test_needs,$(B)/$(d)/core_bench)
endif

ifeq ($(MACHINE),aarch64)
$(call test_module,pmu_writes,$(d)/pmu_writes.c)
endif
