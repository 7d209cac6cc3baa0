# SPDX-License-Identifier: MIT
# pfmon-mux, from the very policy and estimator files of the module and the library.

policy_sources := $(wildcard kmod/policy/*.c)
MUX_ENGINE := $(policy_sources) lib/estimate.c
# What pfmon links, to name a policy and to write a trace.
MUX_PFMON_SOURCES := $(d)/policy_option.c $(d)/trace_write.c

mux_sources := $(filter-out $(d)/trace_write.c,$(wildcard $(d)/*.c))
$(call program,pfmon-mux,$(mux_sources) $(d)/headers.S $(MUX_ENGINE),$(TOOLS_COMMON) -lm)
$(call cflags,$(wildcard $(d)/*.c),-Itools/common -Ikmod)
$(call cflags,$(policy_sources),-Ikmod -DPFM_POLICY_BUILT_IN)
$(call objects_of,$(d)/headers.S): kmod/perfmon_policy.h include/uapi/linux/perfmon.h

$(call install,kmod/perfmon_policy.h,$(INCLUDEDIR))
