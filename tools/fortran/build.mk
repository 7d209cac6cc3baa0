# SPDX-License-Identifier: MIT
# The Fortran module: compiled for FC, and as source for every other compiler.

FORTRAN_MODULE := $(B)/include/pfmon.mod

# The compiler leaves a module alone if its contents would not change.
$(FORTRAN_MODULE): $(call objects_of,$(d)/pfmon.f90)
	$(Q)touch -c $@

$(call product,$(FORTRAN_MODULE))
$(call install,$(FORTRAN_MODULE) $(d)/pfmon.f90,$(INCLUDEDIR))
