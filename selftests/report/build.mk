# SPDX-License-Identifier: MIT

$(call test_needs,$(B)/selftests/pfmon/work $(B)/selftests/pfmon/common.sh)

# MPICH is in the guests' roots, and need not be on the host.
ifneq ($(TARGET),host)
mpich_headers := $(SYSROOT)/usr/include/$(triplet-$(TARGET))/mpich
$(call helper,solver,$(d)/solver_mpi.c,-fopenmp -lmpich)
$(call helper,solver-static,$(d)/solver.c,-static -fopenmp)
$(call helper,solver-fortran,$(d)/solver_fortran.f90,-fopenmp -lmpichfort -lmpich -lgfortran)
$(call cflags,$(d)/solver.c $(d)/solver_mpi.c,-fopenmp -isystem $(mpich_headers))
$(call cflags,$(d)/solver_fortran.f90,-fopenmp -I$(mpich_headers))
else
$(call test_needs,$(B)/selftests/pfmon/locale/de_DE)
endif
