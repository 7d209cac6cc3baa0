# SPDX-License-Identifier: MIT
#
# One non-recursive build. Each directory describes itself in a build.mk, with
# the macros of tools/build/macros.mk. "make help" lists the goals.

VERSION := 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

# "host" is this machine; arm64, x86_64 and ppc64le are the guests of tools/vm.
TARGET := host
B := build/$(TARGET)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := default

include tools/build/toolchain.mk
include tools/build/macros.mk

fragments := $(wildcard lib/build.mk tools/*/build.mk selftests/*/build.mk \
			Documentation/examples/build.mk)
$(foreach fragment,$(fragments), \
	$(eval d := $(patsubst %/build.mk,%,$(fragment))) \
	$(eval include $(fragment)))

$(foreach page,$(wildcard Documentation/man/*.[1-8]), \
	$(call install,$(page),$(MANDIR)/man$(subst .,,$(suffix $(page)))))

# Each call that a page names leads to that page.
installed += install/man-links
install/man-links:
	for page in Documentation/man/*.3; do \
		for call in $$(sed -n '/^\.SH NAME/,/\\-/{ s/\\-.*//; /^\./!p; }' $$page | tr , ' '); do \
			[ -f $${page%/*}/$$call.3 ] || echo ".so man3/$${page##*/}" | \
				install -D -m 644 /dev/stdin '$(DESTDIR)$(MANDIR)'/man3/$$call.3 || exit; \
		done; \
	done

include tools/build/modules.mk
include tools/build/goals.mk

-include $(objects:.o=.d)

.PHONY: default libraries all install clean help

default: all
	@echo "pfmon is $(B)/bin/pfmon; the libraries are in $(B)/lib."

libraries: $(filter $(B)/lib/%,$(products))
	@:

all: $(products)
	@:

install: all $(installed)

clean:
	rm -rf build

help:
	@echo 'make                  the library and the tools, in $(B)'
	@echo 'make install          install those (PREFIX, DESTDIR)'
	@echo 'make papi             PAPI with our CPU component (papi-install installs it)'
	@echo 'make modules          perfmon.ko for the running kernel (KDIR)'
	@echo 'make modules_install  install perfmon.ko'
	@echo 'make deb, make rpm    packages, with the module for DKMS'
	@echo 'make bug-report       test and time perfmon.ko on this machine, as root'
	@echo 'make demo             show pfmon at work in a guest'
	@echo 'make check            the selftests, on the host and in guests (T, ON, V)'
	@echo 'make check-debug      the same on a kernel with KASAN, lockdep and kmemleak'
	@echo 'make check-ports      the same on the newest Linux, and on ppc64le'
	@echo 'make check-all        the same on every kernel and CPU'
	@echo 'make check-papi       the ctests of PAPI, on perf_event and on our component'
	@echo 'make check-deb        follow the manual on a stock Debian, in guests (check-rpm: the RPMs)'
	@echo 'make bench            the benchmarks (T, ON)'
	@echo 'make soak             stress the module on the debug kernels (MINUTES, SEED)'
	@echo 'make fuzz             fuzz the parsers, with sanitizers (T, SECONDS)'
	@echo 'make lint             checkpatch, shellcheck, sparse and clang-tidy (FILES)'
