// SPDX-License-Identifier: MIT
/* Count the instructions of a loop in this thread. */
#include "example.h"

int main(void)
{
	pfarg_ctx_t ctx = {};
	pfarg_pmc_t pmc = { .reg_num = 0, .reg_value = INSTRUCTIONS };
	pfarg_pmd_t pmd = { .reg_num = 0 };
	pfarg_load_t load = { .load_pid = getpid() };
	int fd;

	CHECK(fd = pfm_create_context(&ctx, NULL, NULL, 0));
	CHECK(pfm_write_pmcs(fd, &pmc, 1));
	CHECK(pfm_load_context(fd, &load));

	CHECK(pfm_start(fd, NULL));
	work(1000000);
	CHECK(pfm_stop(fd));

	CHECK(pfm_read_pmds(fd, &pmd, 1));
	printf("%" PRIu64 " instructions\n", pmd.reg_value);
	return 0;
}
