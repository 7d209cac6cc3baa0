/* SPDX-License-Identifier: MIT */
/* Addresses of code in a stopped process. These exit on failure. */
#ifndef PFMON_ADDRESS_H
#define PFMON_ADDRESS_H

#include <stdint.h>
#include <sys/types.h>

uint64_t address_of_entry(pid_t pid);
/* A function of the program or its libraries, or an address as nm shows it. */
uint64_t address_find(pid_t pid, const char *where);

#endif
