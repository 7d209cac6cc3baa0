# SPDX-License-Identifier: MIT

# $(call profile_workload,NAME,SOURCES,FLAGS): their flags are the point, so CFLAGS stay out.
define profile_workload
$(call test_needs,$(B)/$(d)/$1)
$(B)/$(d)/$1: $(addprefix $(d)/,$2 work.h build.mk) $(filter $(B)/%,$3)
	$$(call say,CC)
	$$(Q)$$(CC) -g -Wall -o $$@ $(addprefix $(d)/,$2) $3
endef

profile_library := $(B)/$(d)/libwork.so
profile_linked := $(profile_library) $(call runpath,.)

# Its loops are longer than a conditional branch of POWER's reaches.
ifneq ($(TARGET),ppc64le)
$(eval $(call profile_workload,nest-O2,nest.c,-O2 -fno-omit-frame-pointer))
$(eval $(call profile_workload,nest-O3,nest.c,-O3))
endif
$(eval $(call profile_workload,callers-fp,callers.c,-O2 -pthread -fno-omit-frame-pointer))
$(eval $(call profile_workload,callers-bare,callers.c,-O2 -pthread -fomit-frame-pointer))
$(eval $(call profile_workload,libwork.so,library.c,-O2 -shared -fPIC -Xlinker -soname=libwork.so))
$(eval $(call profile_workload,libother.so,library.c,-O2 -shared -fPIC -DNAME=in_another))
$(eval $(call profile_workload,program-static,program.c library.c,-O2 -static))
$(eval $(call profile_workload,program-pie,program.c,-O2 -fPIE -pie $(profile_linked)))
$(eval $(call profile_workload,program-fixed,program.c,-O2 -no-pie $(profile_linked)))
$(eval $(call profile_workload,lockstep,lockstep.c,-O2 -static))
$(eval $(call profile_workload,loader,loader.c,-O2))

ifeq ($(TARGET),host)
$(call tests,$(addprefix tools/profile/,binary.c capture.c flow.c loops.c map.c model.c \
	symbols.c tasks.c),$(TOOLS_COMMON) $(PROFILE_REPORT_LIBS))
$(call cflags,$(wildcard $(d)/*_test.c),-Itools/common -Itools/profile)
endif
