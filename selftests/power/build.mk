# SPDX-License-Identifier: MIT

ifeq ($(TARGET),ppc64le)
$(call tests,,$(LIBPFMON))
$(call helper,frames,$(d)/frames.c)
$(call test_needs,$(B)/selftests/pfmon/work $(B)/selftests/report/solver)
endif
