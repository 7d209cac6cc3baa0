// SPDX-License-Identifier: MIT
/* solver SIZE: each of two threads does SIZE, but rank 2's second does five times that. */
#include <omp.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "../pfmon/effort.h"

int main(int argc, char **argv)
{
	uint64_t size = strtoull(argv[1], NULL, 0);
	int rank;

#ifdef WITH_MPI
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#else
	rank = atoi(getenv("PMI_RANK"));
#endif
#pragma omp parallel num_threads(2)
	effort(rank == 2 && omp_get_thread_num() == 1 ? 5 * size : size);
#ifdef WITH_MPI
	MPI_Finalize();
#endif
	return 0;
}
