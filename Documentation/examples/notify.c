// SPDX-License-Identifier: MIT
/* Take a signal every million cycles. */
#include <fcntl.h>
#include <signal.h>

#include "example.h"

#define PERIOD 1000000

static int fd;
static volatile sig_atomic_t notifications;

/* The counters stand still until the restart, which loads the long reset. */
static void on_overflow(int number)
{
	pfarg_msg_t message;

	if (read(fd, &message, sizeof(message)) > 0 && message.type == PFM_MSG_OVFL) {
		notifications++;
		pfm_restart(fd);
	}
}

int main(void)
{
	pfarg_ctx_t ctx = {};
	pfarg_pmc_t pmc = { .reg_num = 0, .reg_value = CYCLES };
	pfarg_pmd_t pmd = {
		.reg_num = 0,
		.reg_flags = PFM_REGFL_OVFL_NOTIFY,
		.reg_value = -PERIOD,
		.reg_long_reset = -PERIOD,
	};
	pfarg_load_t load = { .load_pid = getpid() };

	CHECK(fd = pfm_create_context(&ctx, NULL, NULL, 0));
	CHECK(pfm_write_pmcs(fd, &pmc, 1));
	CHECK(pfm_write_pmds(fd, &pmd, 1));
	CHECK(pfm_load_context(fd, &load));

	CHECK(sigaction(SIGIO, &(struct sigaction){ .sa_handler = on_overflow }, NULL));
	CHECK(fcntl(fd, F_SETOWN, getpid()));
	CHECK(fcntl(fd, F_SETFL, O_ASYNC | O_NONBLOCK));

	CHECK(pfm_start(fd, NULL));
	work(10500000);
	CHECK(pfm_stop(fd));

	printf("%d notifications\n", notifications);
	return 0;
}
