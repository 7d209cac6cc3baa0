# SPDX-License-Identifier: MIT

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
$(call tests,$(d)/by_library.c $(d)/by_perf.c,$(LIBPFMON))
$(call cflags,$(d)/scale_bench.c,-Wno-missing-field-initializers)
$(call helper,crowd,$(d)/crowd.c)
$(call helper,cost,selftests/pfmon/cost.c)
endif
