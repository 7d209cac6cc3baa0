// SPDX-License-Identifier: MIT
/* Let two sets take turns, and scale each count by its set's share of the time. */
#include "example.h"

#define SETS 2

int main(void)
{
	const char * const names[SETS] = { "instructions", "cycles" };
	pfarg_ctx_t ctx = {};
	pfarg_setdesc_t sets[SETS] = {
		{ .set_id = 0, .set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = 200000 },
		{ .set_id = 1, .set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = 200000 },
	};
	pfarg_pmc_t pmcs[SETS] = {
		{ .reg_set = 0, .reg_value = INSTRUCTIONS },
		{ .reg_set = 1, .reg_value = CYCLES },
	};
	pfarg_pmd_t pmds[SETS] = { { .reg_set = 0 }, { .reg_set = 1 } };
	pfarg_setinfo_t info[SETS] = { { .set_id = 0 }, { .set_id = 1 } };
	pfarg_load_t load = { .load_pid = getpid() };
	double total_ns;
	int fd;

	CHECK(fd = pfm_create_context(&ctx, NULL, NULL, 0));
	CHECK(pfm_create_evtsets(fd, sets, SETS));
	CHECK(pfm_write_pmcs(fd, pmcs, SETS));
	CHECK(pfm_load_context(fd, &load));

	CHECK(pfm_start(fd, NULL));
	work(20000000);
	CHECK(pfm_stop(fd));

	CHECK(pfm_read_pmds(fd, pmds, SETS));
	CHECK(pfm_getinfo_evtsets(fd, info, SETS));
	total_ns = info[0].set_act_duration + info[1].set_act_duration;
	for (int i = 0; i < SETS; i++)
		printf("%.0f %s, estimated from %" PRIu64 " turns\n",
		       pmds[i].reg_value * total_ns / info[i].set_act_duration, names[i],
		       info[i].set_runs);
	return 0;
}
