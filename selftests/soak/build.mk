# SPDX-License-Identifier: MIT

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
soak_support := $(addprefix selftests/kmod/,ring.c support.c work.c worker.c) \
	$(addprefix $(d)/,arguments.c chance.c fuzz.c)

$(call tests,$(soak_support),-z now)
$(call helper,soak,$(soak_support) \
	$(addprefix $(d)/,machine.c monitors.c sentinels.c soak.c),-z now $(LIBPFMON))
$(call helper,workload,selftests/kmod/workload.c selftests/kmod/work.c,-static)
endif
