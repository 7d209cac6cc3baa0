# SPDX-License-Identifier: MIT

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
$(call tests,$(addprefix selftests/kmod/,ring.c support.c work.c worker.c),$(LIBPFMON) -z now)
endif
$(call test_needs,$(B)/selftests/profile/callers-fp)
