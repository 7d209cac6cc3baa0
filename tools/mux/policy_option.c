// SPDX-License-Identifier: MIT
#include "policy_option.h"

#include <string.h>

#include "util.h"

static uint64_t parse_param(const char *option, const char *text)
{
	if (!text || !*text)
		return 0;
	if (strchr("sS", text[strlen(text) - 1]))
		return parse_duration(option, text, 1);
	return parse_number(option, text, 0, UINT64_MAX);
}

void parse_policy(const char *option, const char *text, char **name,
		  uint64_t params[PFM_POLICY_PARAMS])
{
	char *rest = xstrdup(text);

	*name = strsep(&rest, ":");
	if (!**name)
		die("%s: '%s' names no policy; write it like %s or jitter:640,2ms,30",
		    option, text, PFM_DEFAULT_POLICY);
	for (int i = 0; i < PFM_POLICY_PARAMS; i++)
		params[i] = parse_param(option, strsep(&rest, ","));
	if (rest)
		die("%s: '%s' has more than %d parameters", option, text, PFM_POLICY_PARAMS);
}
