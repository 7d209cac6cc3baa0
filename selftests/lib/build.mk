# SPDX-License-Identifier: MIT

$(call tests,,$(LIBPFMON) -lpfm)
$(call helper,loop,$(d)/loop.c,)
$(call test_module,hybrid_pmu,$(d)/hybrid_pmu.c)
$(call test_module,uncore_pmu,$(d)/uncore_pmu.c)
ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
$(foreach example,$(wildcard Documentation/examples/*.c), \
	$(call helper,$(basename $(notdir $(example))),$(example),$(LIBPFMON)))
endif
$(call test_needs,$(B)/selftests/pfmon/work)
