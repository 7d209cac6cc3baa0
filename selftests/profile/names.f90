! SPDX-License-Identifier: MIT
! Names that Fortran mangles. It is compiled and looked at, but not run.
module physics
contains
  subroutine advance(x)
    real :: x
    x = sin(x)
  end subroutine
end module

subroutine legacy(x)
  real :: x
  x = cos(x)
end subroutine

program solver
  use physics
  real :: x = 1
  call advance(x)
  call legacy(x)
end program
