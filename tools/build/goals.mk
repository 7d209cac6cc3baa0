# SPDX-License-Identifier: MIT
# Testing and linting. Documentation/testing.md describes T, ON and FILES.

.PHONY: check check-debug check-ports check-all bench bug-report demo lint selftests-data

selftests = @selftests/run $1 $(if $(ON),--on '$(ON)') $(if $(filter 1,$(V)),--verbose) $(T)

check:
	$(call selftests,check)

check-debug:
	$(call selftests,debug)

check-ports:
	$(call selftests,ports)

check-all:
	$(call selftests,all)

bench:
	$(call selftests,bench)

MINUTES = 30
SEED = 1
GUESTS = arm64/debug x86_64/debug

.PHONY: soak
soak:
	@selftests/soak/run $(MINUTES) $(SEED) $(GUESTS)

demo:
	@tools/vm/run --put tools/vm/demo -- ./demo

lint:
	@.ci/lint $(FILES)

# Tests run in a copy of their directory, beside what is built for them.
selftests-data:
	$(Q)mkdir -p $(B) && tar -c $(wildcard selftests Documentation/examples) | tar -x -C $(B)

define needs_rule
.PHONY: needs/$1
needs/$1: $(needs-$1)
	@:
endef
$(foreach directory,$(wildcard selftests/*/), \
	$(eval $(call needs_rule,$(patsubst %/,%,$(directory)))))

silicon = $(shell grep -l 'Runs on:.*silicon' $(wildcard selftests/*/*_test.* selftests/*/*_bench.*))
silicon_programs = $(foreach source,$(filter %.c,$(silicon)), \
	$(if $(filter $(call objects_of,$(source)),$(objects)),$(B)/$(source:.c=)))

.PHONY: silicon-tests
silicon-tests:
	@$(MAKE) all selftests-data test-modules $(silicon_programs) \
		$(patsubst %/,needs/%,$(sort $(dir $(silicon))))

# The report alone goes to standard output.
bug-report:
	@$(MAKE) silicon-tests >&2
	@$(if $(filter-out 0,$(shell id -u)),sudo) $(B)/selftests/runner/bug-report

# For clang-tidy: each C source, and the flags that it is compiled with.
c_sources = $(wildcard $(sort $(patsubst $(B)/obj/%.o,%.c,$(objects))))

.PHONY: compile-flags
compile-flags: build/linux-tools
	$(foreach source,$(c_sources),$(info $(source) $(call c_flags,$(source))))
	@:
