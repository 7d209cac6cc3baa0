! SPDX-License-Identifier: MIT
! Marks regions with a literal, a padded variable and a trimmed one.
program fortran
   use pfmon
   implicit none
   character(len=12) :: padded = 'inner'
   character(len=80) :: wide = 'inner'
   integer :: i

   call pfmon_region_begin('outer')
   do i = 1, 100
      call pfmon_region_begin(padded)
      call pfmon_region_end('inner')
      call pfmon_region_begin('innermost'(1:5))
      call pfmon_region_end(wide)
      call pfmon_region_begin('empty')
      call pfmon_region_end('empty')
   end do
   call pfmon_region_end('outer')
   call pfmon_region_end('stray')
end program fortran
