# SPDX-License-Identifier: MIT

$(call helper,without_perf,$(d)/without_perf.c)
$(call test_needs,$(B)/selftests/pfmon/work)
