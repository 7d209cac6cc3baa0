# SPDX-License-Identifier: MIT

manual_pages := README.md $(addprefix Documentation/,install.md metrics.md parallel-jobs.md \
	profiling.md regions.md man/pfmon.1 man/pfmon-mux.1)

$(call helper,solver,$(d)/solver.c,$(LIBPFMON))
$(call test_needs,$(B)/$(d)/pages)

$(B)/$(d)/pages: $(manual_pages)
	$(Q)rm -rf $@ && install -D -m 644 -t $@ $^
