# SPDX-License-Identifier: MIT

pfmon_sources := $(wildcard $(d)/*.c)
$(call program,pfmon,$(pfmon_sources) $(MUX_PFMON_SOURCES),$(LIBPFMON) $(TOOLS_COMMON) -lm)
$(call cflags,$(pfmon_sources),-Itools/common)

# libxml2 is opened on first use, under the name that linking would have given it.
xml_library = $(shell objdump -p $(shell $(CC) -print-file-name=libxml2.so) | \
		sed -n 's/^ *SONAME *//p')
$(call cflags,$(d)/event_file.c,$(call package_cflags,libxml-2.0) \
	-DXML_LIBRARY='"$(xml_library)"')

# bash-completion loads a file by the name of the command.
completions := $(addprefix $(B)/share/bash-completion/completions/,pfmon pfmon-report)
$(call product,$(completions))
$(call install,$(completions),$(DATADIR)/bash-completion/completions)

$(completions): $(d)/completion.bash
	$(call say,COPY)
	$(Q)cp $< $@
