// SPDX-License-Identifier: MIT
#define WITH_MPI
#include "solver.c"
