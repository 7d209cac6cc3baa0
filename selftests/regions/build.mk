# SPDX-License-Identifier: MIT

$(call helper,faults,$(d)/faults.c,$(LIBPFMON) -z now)
$(call helper,faults-static,$(d)/faults.c,-static $(B)/lib/libpfmon.a -lpfm)

$(call helper,fortran,$(d)/fortran.f90,$(LIBPFMON) -lgfortran -z now)
$(call objects_of,$(d)/fortran.f90): $(FORTRAN_MODULE)

ifneq ($(filter aarch64 x86_64,$(MACHINE)),)
$(call cflags,$(d)/loops.c $(d)/timer.c,-Iselftests -fopenmp)
$(call helper,loops,$(d)/loops.c,$(LIBPFMON) -fopenmp -z now)
$(call helper,timer,$(d)/timer.c,$(LIBPFMON))
endif
