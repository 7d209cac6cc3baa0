/* SPDX-License-Identifier: MIT */
/* Getting hold of the code that ran, while that is still possible. */
#ifndef PFMON_PROFILE_CAPTURE_H
#define PFMON_PROFILE_CAPTURE_H

#include <pfmon.h>

#include "model.h"

/* The object that the process @pid has just mapped. Its file is held open. */
uint32_t capture_mapping(struct profile *profile, pid_t pid, const struct pfmon_mmap *mapping);

uint32_t capture_kernel(struct profile *profile);
/* Names the sites of the @kernel object, or warns that this user may not. */
void capture_kernel_names(struct profile *profile, uint32_t kernel);

#endif
