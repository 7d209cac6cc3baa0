/* SPDX-License-Identifier: MIT */
#ifndef PFMON_PROFILE_DESCRIBE_H
#define PFMON_PROFILE_DESCRIBE_H

#include "analysis.h"

/* Inlined functions and lines; and those with loops, which take disassembly. */
extern const struct describer describe_lines, describe_loops;

#endif
