# SPDX-License-Identifier: MIT

lib_sources := $(wildcard $(d)/*.c $(d)/*/*.c)

# Without errno for sqrt() there is no need of libm.
$(call cflags,$(lib_sources),-fvisibility=hidden -fno-semantic-interposition -fno-math-errno)

# Signal handlers and thread destructors point into it, so it is never unloaded.
$(call library,pfmon,0,$(lib_sources),-lpfm -z now -z nodelete -Xlinker -Bsymbolic-functions \
	-Xlinker --version-script=$(d)/libpfmon.map)
$(B)/lib/libpfmon.so.0: $(d)/libpfmon.map

$(call install,include/pfmon.h,$(INCLUDEDIR))
$(call install,$(wildcard include/perfmon/*.h),$(INCLUDEDIR)/perfmon)
$(call install,include/uapi/linux/perfmon.h,$(INCLUDEDIR)/linux)
$(call pkgconfig,$(d)/libpfmon.pc.in)
$(foreach file,pfmonConfig.cmake pfmonConfigVersion.cmake, \
	$(eval $(call pkgconfig_rule,$(d)/$(file).in,$(LIBDIR)/cmake/pfmon/$(file))))
