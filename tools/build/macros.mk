# SPDX-License-Identifier: MIT
#
# What a build.mk may call. There, $(d) is its own directory (not in a recipe,
# which is expanded too late) and $(B) is the output directory. SOURCES are
# paths from the top of the tree. LIBS are linker arguments; those under $(B)
# are built first.

LIBPFMON := $(B)/lib/libpfmon.so

# $(call program,NAME,SOURCES,LIBS): an installed command.
program = $(call link,$(B)/bin/$1,$2,$(from3) $(call runpath,../lib)) \
	$(call product,$(B)/bin/$1) $(call install,$(B)/bin/$1,$(BINDIR),755)

# $(call library,NAME,SOVERSION,SOURCES,LIBS): installed, shared and static.
library = $(eval $(call library_rules,$(B)/lib/lib$1,$2,$3,$(from4)))

# $(call plugin,PATH,SOURCES,LIBS): $(B)/lib/PATH, for dlopen or LD_PRELOAD.
plugin = $(call link,$(B)/lib/$1,$2,-shared $(from3) $(call runpath,.) $(call runpath,..)) \
	$(call product,$(B)/lib/$1) \
	$(call install,$(B)/lib/$1,$(patsubst %/,%,$(dir $(or $(PLUGINDIR),$(LIBDIR))/$1)))

# $(call pkgconfig,TEMPLATE): NAME.pc.in, installed as NAME.pc with @PREFIX@,
# @LIBDIR@, @INCLUDEDIR@ and @VERSION@ filled in.
pkgconfig = $(eval $(call pkgconfig_rule,$1,$(LIBDIR)/pkgconfig/$(notdir $(1:.in=))))

# $(call product,FILES): "make" builds these, by a rule of the fragment's own.
product = $(eval products += $1)

# $(call install,FILES,DIRECTORY[,MODE])
install = $(foreach file,$1,$(eval $(call install_rule,$(file),$2,$(or $3,644))))

# $(call cflags,SOURCES,FLAGS): more compiler flags for these sources.
cflags = $(foreach source,$1,$(eval cflags-$(source) += $(from2)))

# $(call package_cflags,NAMES): pkg-config's flags, for TARGET.
package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $1))

# $(call tests,SOURCES,LIBS): one program from each *_test.c and *_bench.c of
# this directory, with SOURCES and LIBS linked into all of them.
tests = $(foreach main,$(wildcard $(d)/*_test.c $(d)/*_bench.c), \
		$(call link,$(B)/$(main:.c=),$(main) $1,$(from2) $(call runpath,../../lib))) \
	$(call use_harness,$(wildcard $(d)/*.c))

# $(call helper,NAME,SOURCES,LIBS): $(B)/$(d)/NAME, which this directory's tests run.
helper = $(call link,$(B)/$(d)/$1,$2,$(from3) \
		$(if $(filter -static%,$(from3)),,$(call runpath,../../lib))) \
	$(call test_needs,$(B)/$(d)/$1)

# $(call test_needs,FILES): built before any test of this directory runs.
test_needs = $(eval needs-$(d) += $1)

# $(call test_module,NAME,SOURCES): NAME.ko, which a test in a guest may modprobe.
test_module = $(eval test_modules += $1) $(eval module_sources-$1 := $2)

# $(call objects_of,SOURCES)
objects_of = $(patsubst %,$(B)/obj/%.o,$(basename $1))

# The rest is how those work.

products :=
installed :=
objects :=
test_modules :=

# An argument and those after it: make splits -Wl,-z,now at its commas.
comma := ,
from2 = $2$(if $3,$(comma)$(from3))
from3 = $3$(if $4,$(comma)$(from4))
from4 = $(subst $() $(comma),$(comma),$(strip $4 \
	$(foreach n,5 6 7 8 9 10 11 12,$(if $($n),$(comma)$($n)))))

# Packages have the library on the loader's own path, and plugins in a PLUGINDIR.
runpath = -Xlinker -rpath -Xlinker '$(or $(PLUGINDIR),$$$$ORIGIN/$1)'
link = $(eval $(call link_rule,$1,$2,$3))

use_harness = $(call cflags,$1,-isystem build/linux-tools -Iselftests \
		-Wno-sign-compare -Wno-missing-prototypes) \
	$(eval $(call objects_of,$1): | build/linux-tools)

# The harness is Debian's, unless KSELFTEST names a kernel's tools/testing/selftests.
build/linux-tools:
	@mkdir -p build && \
	tools=$(if $(KSELFTEST),'$(abspath $(KSELFTEST))',$$(tools/vm/fetch linux-tools)) && \
	ln -sfn "$$tools" $@

# The sources' directories are prerequisites so that deleting a source relinks.
define link_rule
objects += $(call objects_of,$2)
$(call objects_of,$2): $(d)/build.mk
$1: $(call objects_of,$2) $(filter $(B)/%,$3) $(sort $(dir $2))
	$$(call say,LD)
	$$(Q)$$(CC) $$(CFLAGS) $$(LDFLAGS) -pthread -o $$@ $(call objects_of,$2) \
		-L$(B)/lib -Wl,-rpath-link,$(B)/lib $3
endef

define library_rules
$(call link_rule,$1.so.$2,$3,-shared -z defs -Xlinker -soname=$(notdir $1).so.$2 $4)
$1.so: $1.so.$2
	$$(Q)ln -sf $$(<F) $$@
$1.a: $(call objects_of,$3) $(sort $(dir $3))
	$$(call say,AR)
	$$(Q)rm -f $$@ && $$(AR) rcs $$@ $$(filter %.o,$$^)
products += $1.so $1.a
$(call install_rule,$1.so.$2,$(LIBDIR),644)
$(call install_rule,$1.a,$(LIBDIR),644)
installed += install/$1.so
install/$1.so: install/$1.so.$2
	ln -sf $(notdir $1).so.$2 '$$(DESTDIR)$(LIBDIR)/$(notdir $1).so'
endef

define install_rule
installed += install/$1
install/$1: $1
	install -D -m $3 -t '$$(DESTDIR)$2' $1
endef

define pkgconfig_rule
installed += install/$1
install/$1: $1
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	    -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' $1 | \
		install -D -m 644 /dev/stdin '$$(DESTDIR)$2'
endef
