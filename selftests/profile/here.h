/* SPDX-License-Identifier: MIT */
#ifndef HERE_H
#define HERE_H

/* An instruction that plant.py can find by @name, in each copy that the compiler makes. */
#define HERE(name) ({ asm volatile("here_" #name "_%=: nop" : :); })

#endif
