// SPDX-License-Identifier: MIT
/* usage: count_task COMMAND [ARG]...  Counts its instructions, with its threads and children. */
#include <sys/wait.h>

#include "example.h"

int main(int argc, char **argv)
{
	pfarg_ctx_t ctx = { .ctx_flags = PFM_FL_INHERIT };
	pfarg_pmc_t pmc = { .reg_num = 0, .reg_value = INSTRUCTIONS };
	pfarg_pmd_t pmd = { .reg_num = 0 };
	pfarg_load_t load = { .load_flags = PFM_LOAD_START_ON_EXEC };
	int fd, gate[2];
	pid_t child;
	char byte;

	if (argc < 2)
		errx(2, "name a command to run");
	CHECK(fd = pfm_create_context(&ctx, NULL, NULL, 0));
	CHECK(pfm_write_pmcs(fd, &pmc, 1));

	/* The child waits until the context is on it. */
	CHECK(pipe(gate));
	CHECK(child = fork());
	if (!child) {
		close(gate[1]);
		if (read(gate[0], &byte, 1) == 1)
			execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	load.load_pid = child;
	CHECK(pfm_load_context(fd, &load));
	CHECK(write(gate[1], "", 1));

	/* The values outlive the task. */
	CHECK(waitpid(child, NULL, 0));
	CHECK(pfm_read_pmds(fd, &pmd, 1));
	printf("%" PRIu64 " instructions\n", pmd.reg_value);
	return 0;
}
