! SPDX-License-Identifier: MIT
!
! Regions for Fortran 2018; see pfmon_region_begin(3). The module has no code of
! its own, so a program needs only -lpfmon. Trailing blanks are no part of a name.
module pfmon
   implicit none
   private
   public :: pfmon_region_begin, pfmon_region_end

   interface
      subroutine pfmon_region_begin(name) bind(c, name='pfmon_fortran_region_begin')
         use, intrinsic :: iso_c_binding, only: c_char
         character(kind=c_char, len=*), intent(in) :: name
      end subroutine pfmon_region_begin

      subroutine pfmon_region_end(name) bind(c, name='pfmon_fortran_region_end')
         use, intrinsic :: iso_c_binding, only: c_char
         character(kind=c_char, len=*), intent(in) :: name
      end subroutine pfmon_region_end
   end interface
end module pfmon
