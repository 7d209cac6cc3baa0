# SPDX-License-Identifier: MIT

$(call tests,,$(LIBPFMON) $(TOOLS_COMMON) -lm)
$(call cflags,$(d)/metric_test.c,-Itools/common)
$(call helper,work,$(d)/work.c,-pie)
$(call helper,work-static,$(d)/work.c,-static)
$(call helper,cost,$(d)/cost.c)
$(call helper,without,$(d)/without.c)
$(call helper,self,$(d)/self.c,$(LIBPFMON))
$(call test_needs,$(B)/$(d)/work.symbols)

$(B)/$(d)/work.symbols: $(B)/$(d)/work
	$(Q)$(CROSS)nm $< >$@

ifneq ($(filter host ppc64le,$(TARGET)),)
$(call test_needs,$(B)/$(d)/locale/de_DE)

$(B)/$(d)/locale/de_DE:
	$(call say,LOCALE)
	$(Q)localedef -i de_DE -f ISO-8859-1 $@
endif
