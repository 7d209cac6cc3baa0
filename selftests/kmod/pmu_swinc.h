/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_PMU_SWINC_H
#define SELFTESTS_PMU_SWINC_H

/*
 * The increments in a unit of work, within which a thread is never preempted. It is
 * the module's shortest hardware period, so a period of whole units interrupts on time.
 * A late interrupt could be cut off by a switch, and its sample would have no address.
 */
#define SWINC_UNIT	128

#endif
