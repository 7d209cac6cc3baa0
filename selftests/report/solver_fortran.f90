! SPDX-License-Identifier: MIT
! Each of two threads runs the same loop, but rank 1's second runs it five times as long.
program solver
  use mpi
  use omp_lib
  implicit none
  integer :: rank, error, turns, i
  integer, volatile :: sink

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  !$omp parallel num_threads(2) private(turns, i, sink)
  turns = 5000000
  if (rank * omp_get_thread_num() == 1) turns = 5 * turns
  do i = 1, turns
    sink = i
  end do
  !$omp end parallel
  call mpi_finalize(error)
end program solver
