// SPDX-License-Identifier: MIT
/* usage: count_cpu CPU  Counts whatever runs there for a second.  It needs CAP_PERFMON. */
#include "example.h"

int main(int argc, char **argv)
{
	pfarg_ctx_t ctx = { .ctx_flags = PFM_FL_SYSTEM_WIDE };
	pfarg_pmc_t pmc = { .reg_num = 0, .reg_value = INSTRUCTIONS };
	pfarg_pmd_t pmd = { .reg_num = 0 };
	pfarg_load_t load = {};
	int fd;

	if (argc != 2)
		errx(2, "name one CPU by its number");
	load.load_pid = atoi(argv[1]);
	CHECK(fd = pfm_create_context(&ctx, NULL, NULL, 0));
	CHECK(pfm_write_pmcs(fd, &pmc, 1));
	CHECK(pfm_load_context(fd, &load));

	CHECK(pfm_start(fd, NULL));
	sleep(1);
	CHECK(pfm_stop(fd));

	CHECK(pfm_read_pmds(fd, &pmd, 1));
	printf("%" PRIu64 " instructions on CPU %" PRIu32 "\n", pmd.reg_value, load.load_pid);
	return 0;
}
