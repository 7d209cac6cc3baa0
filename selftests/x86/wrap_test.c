// SPDX-License-Identifier: MIT
/*
 * Reads by rdpmc are exact while a counter wraps and is reloaded, at whichever
 * instruction of the read that happens. Two counters count the same
 * instructions and only one wraps, so the difference between them must stay.
 *
 * Runs on: x86_64:amd x86_64:amd-v2 x86_64:intel x86_64:intel-legacy
 */
#include "kmod/test.h"
#include "kmod/view.h"
#include "probe.h"

#define RDPMC_FIXED	BIT(30)
#define COUNTER_BITS	(BIT(48) - 1)
#define LONGEST_PERIOD	BIT(31)

#define STEP		20
#define READS		16
#define WRAPS		128	/* more than the instructions from one read to the next */
#define LEAD		400	/* fewer than those of READS reads, and more than of one */

static struct cpu_model cpu;
static struct pfm_reader reader;

/* On Intel, PMD 0 is on a fixed counter and PMD 1 on a general one. */
FIXTURE(wrap) {};

FIXTURE_VARIANT(wrap) {
	int pmd;
};

FIXTURE_VARIANT_ADD(wrap, first) { 0 };
FIXTURE_VARIANT_ADD(wrap, second) { 1 };

FIXTURE_SETUP(wrap)
{
	prepare_machine();
	MUST(pin(0, 0));
}

FIXTURE_TEARDOWN_PARENT(wrap)
{
	restore_settings();
}

static void start(int fd)
{
	MUST(ctx_write_pmc(fd, 0, 0, USER_INSTRUCTIONS));
	MUST(ctx_write_pmc(fd, 0, 1, USER_INSTRUCTIONS));
	MUST(view_try_map(fd, 2, &reader));
	MUST(ctx_load(fd, 0, PFM_LOAD_START));
}

/* Reads on, and returns how far PMD 0 is ahead of PMD 1 throughout. */
static int64_t keep_reading(struct __test_metadata *_metadata, int reads)
{
	uint64_t last[2], now[2];

	MUST(pfm_reader_read(&reader, last) ? 0 : -ENODATA);
	while (reads--) {
		known_loop(STEP);
		MUST(pfm_reader_read(&reader, now) ? 0 : -ENODATA);
		ASSERT_EQ(now[0] - last[0], now[1] - last[1]);
		ASSERT_GE(CALL_OVERHEAD, now[0] - last[0] - STEP);
		memcpy(last, now, sizeof(last));
	}
	return last[0] - last[1];
}

static off_t register_of(int pmd)
{
	uint32_t index = reader.view->pmds[pmd].index;

	if (!cpu.intel)
		return 0xc0010201 + 2 * index;
	return index & RDPMC_FIXED ? 0x309 + index - RDPMC_FIXED : 0xc1 + index;
}

/* To set a counter forward is, for the driver and the module, two billion events. */
TEST_F(wrap, a_counter_that_runs_out)
{
	int fd = MUST(ctx_create(0)), pmd = variant->pmd, msr;
	long nmis_before = nmis();
	uint64_t values[2];
	int64_t ahead;

	MUST(system("modprobe msr") ? -ENODEV : 0);
	MUST(change_setting("/sys/module/msr/parameters/allow_writes", "on"));
	msr = MUST(open("/dev/cpu/0/msr", O_WRONLY));
	start(fd);
	ahead = keep_reading(_metadata, 0);
	for (int i = 0; i < WRAPS; i++) {
		uint64_t value = -(LEAD + i) & COUNTER_BITS;
		int64_t before = ahead;

		MUST(pwrite(msr, &value, sizeof(value), register_of(pmd)));
		ahead = keep_reading(_metadata, READS);
		EXPECT_WITHIN(pmd ? before - ahead : ahead - before,
			      LONGEST_PERIOD - TASK_OVERHEAD, LONGEST_PERIOD);
	}
	ASSERT_TRUE(pfm_reader_read(&reader, values));
	MUST(ctx_stop(fd));
	for (int i = 0; i < 2; i++)
		EXPECT_COUNT(read_pmd(fd, 0, i), values[i], CALL_OVERHEAD);
	/* A switch starts the counters afresh, and so can forestall a wrap. */
	EXPECT_LE(WRAPS * 3 / 4, nmis() - nmis_before);
}

/* A prime period ends at each instruction in turn. */
TEST_F(wrap, a_counter_that_is_reloaded_for_each_sample)
{
	const uint64_t period = 30011;
	struct pfm_create create = { .ring_pages = 1, .sample_type = SAMPLE_FIELDS };
	struct pfm_pmd pmd = periodic(period, 0);
	int fd = MUST(ctx_create_with(create));
	long nmis_before = nmis();
	uint64_t values[2];
	struct pfm_result result;

	pmd.reg_num = variant->pmd;
	MUST(ctx_write_pmd(fd, pmd));
	start(fd);
	EXPECT_WITHIN(labs(keep_reading(_metadata, 100000)), 0, STEP);
	ASSERT_TRUE(pfm_reader_read(&reader, values));
	MUST(ctx_stop(fd));
	result = total_of(fd, 0, variant->pmd).pmd;
	EXPECT_COUNT(result.count, values[variant->pmd], CALL_OVERHEAD);
	EXPECT_EQ(result.count / period, overflows(result));
	EXPECT_LE(WRAPS, nmis() - nmis_before);
}

int main(int argc, char **argv)
{
	cpu = identify_cpu();
	return test_harness_run(argc, argv);
}
