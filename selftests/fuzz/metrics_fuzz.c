// SPDX-License-Identifier: MIT
/* A group of metrics, read and then worked out from estimates. */
#include "fuzz.h"
#include "metric.h"
#include "text.h"

bool fuzz_one(struct input *input)
{
	static const char *const names[] = {
		"a", "b", "a-b", "cycles", "instructions", "branches", "branch-misses", "cpu/event=1/",
	};
	struct metrics metrics = {};
	struct result result = {};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		result_add_event(&result, names[i])->set = i % 3;
		result.totals[i] = count_exact(i << 8 * i);
		result.totals[i].high += i % 2 * 1000;
	}
	fuzz_write("group.metrics", input->at, input->size);
	metrics_add(&metrics, "./group.metrics", result_has_event, &result);
	for (size_t i = 0; i < metrics.nr; i++) {
		struct metric_value value = metric_evaluate(&metrics.metric[i], result.events,
							    result.totals, result.nr_events, 1000);

		assert(value.available || *value.reason);
		assert(!value.bounded || (value.low <= value.value && value.value <= value.high));
		printf("%s %s\n", readable(value.value).text, plain(value.value).text);
	}
	metrics_free(&metrics);
	result_free(&result);
	return true;
}
