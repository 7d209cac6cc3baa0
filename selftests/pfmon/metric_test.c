// SPDX-License-Identifier: MIT
/* Runs on: host arm64:exact power */
#include <kselftest_harness.h>
#include <math.h>
#include <pfmon.h>

#include "metric.h"

static const struct event events[] = {
	{ .name = "a", .scale = 1, .set = 0 },
	{ .name = "b", .scale = 1, .set = 1 },
	{ .name = "c", .scale = 1, .set = 1 },
	{ .name = "a", .scale = 1, .set = 1 },
};

static bool any_name(const char *name, const void *context)
{
	return !name[1];
}

static struct count estimate(uint64_t value, uint64_t margin)
{
	struct count count = count_exact(value);

	count.low -= margin;
	count.high += margin;
	return count;
}

static struct metric_value evaluate(const char *expression, const struct count *counts, size_t nr)
{
	struct metrics metrics = {};
	struct metric_value value;

	if (metrics_define(&metrics, "x", expression, any_name, NULL))
		abort();
	value = metric_evaluate(metrics.metric, events, counts, nr, 0);
	metrics_free(&metrics);
	return value;
}

TEST(a_ratio_is_bounded_by_its_operands)
{
	struct count counts[] = { estimate(100, 20), estimate(50, 10) };
	struct metric_value value = evaluate("a/b", counts, 2);

	ASSERT_TRUE(value.bounded);
	EXPECT_TRUE(value.value == 2 && value.low == 80.0 / 60 && value.high == 3);
	counts[1].bounded = false;
	EXPECT_FALSE(evaluate("a/b", counts, 2).bounded);
}

TEST(operands_come_from_one_set)
{
	struct count counts[] = { count_exact(1), count_exact(2), count_exact(3), count_exact(8) };

	EXPECT_TRUE(evaluate("a/b", counts, 4).value == 4);
}

/* Also where the divisor can reach zero, when there must be no interval at all. */
TEST(an_interval_holds_every_point_of_the_operands)
{
	unsigned int bounded = 0;

	srand48(7);
	for (int round = 0; round < 40; round++) {
		struct count counts[3];
		struct metric_value value;

		for (int i = 0; i < 3; i++)
			counts[i] = estimate(1000 + lrand48() % 400, lrand48() % 100);
		value = evaluate("a/(b-c)", counts, 3);
		EXPECT_EQ(counts[1].low > counts[2].high || counts[2].low > counts[1].high,
			  value.available && value.bounded);
		bounded += value.bounded;
		for (int point = 0; value.bounded && point < 100; point++) {
			double x[3], y;

			for (int i = 0; i < 3; i++)
				x[i] = counts[i].low + drand48() * (counts[i].high - counts[i].low);
			y = x[0] / (x[1] - x[2]);
			ASSERT_TRUE(value.low <= y && y <= value.high);
		}
	}
	EXPECT_TRUE(bounded > 5 && bounded < 35);
}

#if defined(__x86_64__) || defined(__aarch64__)
FIXTURE(model) {};
FIXTURE_SETUP(model) {}
FIXTURE_TEARDOWN(model) {}

FIXTURE_VARIANT(model) {
	const char *name;
	const char *lacks;
};

#ifdef __x86_64__
FIXTURE_VARIANT_ADD(model, skx) { "skx", "" };
FIXTURE_VARIANT_ADD(model, clx) { "clx", "" };
FIXTURE_VARIANT_ADD(model, icx) { "icx", "" };
FIXTURE_VARIANT_ADD(model, spr) { "spr", "" };
FIXTURE_VARIANT_ADD(model, amd64_fam17h_zen2) { "amd64_fam17h_zen2", "" };
FIXTURE_VARIANT_ADD(model, amd64_fam19h_zen3) { "amd64_fam19h_zen3", "" };
FIXTURE_VARIANT_ADD(model, amd64_fam19h_zen4) { "amd64_fam19h_zen4", "" };
#else
FIXTURE_VARIANT_ADD(model, arm_n1) { "arm_n1", "flops" };
FIXTURE_VARIANT_ADD(model, arm_n2) { "arm_n2", "" };
FIXTURE_VARIANT_ADD(model, arm_v1) { "arm_v1", "" };
FIXTURE_VARIANT_ADD(model, arm_v2) { "arm_v2", "" };
#endif

/* perf's generic cache names resolve anywhere, and would hide a model that is left out. */
static bool resolves(const char *name, const void *context)
{
	struct pfmon *monitor = strstr(name, "-load") ? NULL : pfmon_new(name, NULL);

	pfmon_close(monitor);
	return monitor;
}

TEST_F(model, has_every_group)
{
	static const char *const groups[] = { "ipc", "branch", "cache", "tlb", "flops", "memory" };

	setenv("LIBPFM_FORCE_PMU", variant->name, 1);
	setenv("PFMON_METRICS_PATH", "../../share/pfmon/metrics:/opt/perfmon/share/pfmon/metrics", 1);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		struct metrics metrics = {};

		metrics_add(&metrics, groups[i], resolves, NULL);
		for (size_t j = 0; j < metrics.nr; j++) {
			EXPECT_EQ(!strcmp(groups[i], variant->lacks), metrics.metric[j].nr_missing > 0)
				TH_LOG("%s = %s", metrics.metric[j].name, metrics.metric[j].expression);
		}
		metrics_free(&metrics);
	}
}
#endif

TEST_HARNESS_MAIN
