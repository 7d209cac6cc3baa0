# SPDX-License-Identifier: MIT

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
$(call helper,workload,$(d)/workload.c $(d)/programs.c,-static)
endif
$(call helper,simulate,$(d)/simulate.c $(d)/programs.c tools/mux/trace_write.c)
$(call cflags,$(wildcard $(d)/*.c),-Ikmod -Itools/common)
$(call tests,$(MUX_ENGINE) $(d)/measure.c tools/mux/score.c,$(LIBPFMON) $(TOOLS_COMMON) -lm)
$(call test_module,absurd,$(d)/absurd.c)
$(call test_module,favour,Documentation/examples/policy/favour.c)
