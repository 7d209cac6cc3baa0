# SPDX-License-Identifier: MIT

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
# Bound at once, or the dynamic linker would run inside the counted loops.
$(call tests,$(addprefix $(d)/,ring.c support.c work.c worker.c),-z now)
$(call helper,workload,$(d)/workload.c $(d)/work.c,-static)
$(call cflags,$(d)/sample_test.c,-fno-omit-frame-pointer)
$(call test_module,pmu_fault,$(d)/pmu_fault.c)
$(call test_module,slow_interrupts,$(d)/slow_interrupts.c)
endif

ifeq ($(MACHINE),x86_64)
$(call test_module,busy_vhost,$(d)/busy_vhost.c)
endif

ifeq ($(MACHINE),aarch64)
$(call test_module,pmu_swinc,$(d)/pmu_swinc.c)
endif
