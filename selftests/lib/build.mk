# SPDX-License-Identifier: MIT

$(call tests,,$(LIBPFMON))
$(call helper,loop,$(d)/loop.c,)
