# SPDX-License-Identifier: MIT
#
# "make papi": Debian's PAPI with our CPU component, in $(B)/papi. It is no part
# of "make", since it downloads PAPI's source.

PAPI_PREFIX ?= $(PREFIX)/lib/pfmon/papi

papi_soname := libpapi.so.7.0
papi_sources := $(wildcard $(d)/*.c)
papi_objects := $(call objects_of,$(papi_sources))
papi_framework := $(B)/obj/$(d)/framework.o
papi_tree := $(B)/obj/$(d)/src
papi_headers := papi.h papiStdEventDefs.h fpapi.h f77papi.h f90papi.h

LIBPAPI := $(B)/papi/lib/$(papi_soname)
PAPI_CFLAGS := -isystem $(papi_tree)

# PAPI's private headers need the definitions that its own sources get.
$(call cflags,$(papi_sources),$(PAPI_CFLAGS) -DUSE_COMPILER_TLS -DPAPI_NUM_COMP=4 \
	-DPEINCLUDE='<perfmon/perf_event.h>' -DOSLOCK='"linux-lock.h"' \
	-DOSCONTEXT='"linux-context.h"' -fno-plt)

$(papi_framework): $(d)/fetch $(d)/papi.patch
	$(call say,PAPI)
	$(Q)built=$$(CC='$(CC)' tools/papi/fetch framework $(TARGET)) && \
		ln -sfn "$$built/src" $(papi_tree) && cp "$$built/framework.o" $@

$(papi_objects) $(if $(filter host,$(TARGET)),compile-flags): $(papi_framework)

$(call link,$(LIBPAPI),$(papi_sources),-shared -z defs -z nodelete \
	-Xlinker -soname=$(papi_soname) $(papi_framework) $(LIBPFMON) -lpfm -ldl \
	$(call runpath,../../lib) $(call runpath,../../..))

$(B)/papi/lib/libpapi.a: $(papi_objects) $(papi_framework)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

.PHONY: papi papi-install

papi: $(LIBPAPI) $(B)/papi/lib/libpapi.a
	$(Q)ln -sf $(papi_soname) $(B)/papi/lib/libpapi.so
	$(Q)install -D -m 644 -t $(B)/papi/include $(addprefix $(papi_tree)/,$(papi_headers))
	@echo 'Programs use this PAPI with LD_LIBRARY_PATH=$(CURDIR)/$(B)/papi/lib'

papi-install: papi
	mkdir -p '$(DESTDIR)$(PAPI_PREFIX)'
	cp -R $(B)/papi/. '$(DESTDIR)$(PAPI_PREFIX)'

.PHONY: check-papi

check-papi:
	@tools/papi/compare $(patsubst host,arm64,$(TARGET)) $(or $(LIMIT),6) $(T)
