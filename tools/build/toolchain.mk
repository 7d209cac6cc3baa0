# SPDX-License-Identifier: MIT
# The compilers for TARGET, and how a source becomes an object.

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
FFLAGS ?= -O2 -g

ifeq ($(TARGET),host)
ifeq ($(origin FC),default)
FC := gfortran
endif
PKG_CONFIG ?= pkg-config
else
triplet-arm64 := aarch64-linux-gnu
triplet-x86_64 := x86_64-linux-gnu
triplet-ppc64le := powerpc64le-linux-gnu
CROSS := $(or $(triplet-$(TARGET)),$(error TARGET is host, arm64, x86_64 or ppc64le))-
SYSROOT := $(or $(shell tools/vm/fetch root $(TARGET)),$(error no guest root))/tree
override CC := $(CROSS)gcc --sysroot=$(SYSROOT)
override CXX := $(CROSS)g++ --sysroot=$(SYSROOT)
override FC := $(CROSS)gfortran --sysroot=$(SYSROOT)
override AR := $(CROSS)ar
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(triplet-$(TARGET))/pkgconfig pkg-config
WERROR ?= 1
endif

# The processor that CC compiles for: aarch64, x86_64 and so on.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

CCACHE ?= $(shell command -v ccache)
CCACHE := $(CCACHE)

warnings = -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror)
c_warnings = $(warnings) -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat-security
preprocess = -D_GNU_SOURCE -DPFMON_VERSION='"$(VERSION)"' -Iinclude -Iinclude/uapi $(CPPFLAGS)
ifeq ($(MACHINE),powerpc64le)
# There the kernel's __u64 is otherwise a long.
preprocess += -D__SANE_USERSPACE_TYPES__
endif
generate = -fPIC -pthread -fdebug-prefix-map=$(CURDIR)=.

# $(call c_flags,SOURCE): all that the compiler and clang-tidy are told.
c_flags = -std=gnu11 $(preprocess) $(c_warnings) $(generate) $(CFLAGS) $(cflags-$1)

ifeq ($(V),1)
Q :=
say = @mkdir -p $(@D)
else
Q := @
say = @mkdir -p $(@D) && printf '  %-7s %s\n' '$1' '$@'
endif

$(B)/obj/%.o: %.c
	$(call say,CC)
	$(Q)$(CCACHE) $(CC) $(call c_flags,$<) -MMD -MP -c -o $@ $<

$(B)/obj/%.o: %.S
	$(call say,AS)
	$(Q)$(CC) $(preprocess) $(cflags-$<) -g -MMD -MP -c -o $@ $<

$(B)/obj/%.o: %.cc
	$(call say,CXX)
	$(Q)$(CCACHE) $(CXX) $(preprocess) $(warnings) $(generate) $(CXXFLAGS) $(cflags-$<) \
		-MMD -MP -c -o $@ $<

$(B)/obj/%.o: %.f90
	$(call say,FC)
	@mkdir -p $(B)/include
	$(Q)$(FC) $(warnings) $(generate) $(FFLAGS) $(cflags-$<) -J$(B)/include -c -o $@ $<
