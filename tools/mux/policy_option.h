/* SPDX-License-Identifier: MIT */
/* NAME[:PARAMETER[,PARAMETER]...], as pfmon and pfmon-mux both take it. */
#ifndef PFMON_MUX_POLICY_OPTION_H
#define PFMON_MUX_POLICY_OPTION_H

#include <linux/perfmon.h>
#include <stdint.h>

/*
 * A parameter is a number, or a time with its unit, which becomes nanoseconds.
 * One that is left out is 0. *@name is on the heap. Exits if @text is bad.
 */
void parse_policy(const char *option, const char *text, char **name,
		  uint64_t params[PFM_POLICY_PARAMS]);

#endif
