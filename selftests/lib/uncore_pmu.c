// SPDX-License-Identifier: GPL-2.0
/*
 * Two boxes of an uncore PMU that counts what the tests write to its "advance"
 * parameter: box n adds the number times n + 1, times the event's code.
 * Only the event SAMPLED can be sampled, by one user of a box at a time.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

#define BOXES 2
#define SAMPLED 2

static struct pmu boxes[BOXES];
static struct perf_event *samplers[BOXES];
static atomic64_t ticks;

static void box_read(struct perf_event *event)
{
	u64 now = atomic64_read(&ticks);
	u64 before = local64_xchg(&event->hw.prev_count, now);

	local64_add((now - before) * (event->pmu - boxes + 1) * event->attr.config, &event->count);
}

static void overflow(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	struct perf_sample_data data;

	box_read(event);
	while (local64_read(&event->count) >= hw->last_tag + hw->sample_period) {
		hw->last_tag += hw->sample_period;
		perf_sample_data_init(&data, 0, hw->sample_period);
		event->overflow_handler(event, &data, task_pt_regs(current));
	}
}

static void interrupt(void *unused)
{
	for (int box = 0; box < BOXES; box++)
		if (samplers[box])
			overflow(samplers[box]);
}

static int advance(const char *text, const struct kernel_param *parameter)
{
	u64 amount;
	int error = kstrtou64(text, 0, &amount);

	if (error)
		return error;
	atomic64_add(amount, &ticks);
	return smp_call_function_single(0, interrupt, NULL, true);
}

static const struct kernel_param_ops advance_ops = { .set = advance };
module_param_cb(advance, &advance_ops, NULL, 0200);

static int box_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || !event->attr.config ||
	    (is_sampling_event(event) && event->attr.config != SAMPLED))
		return -EINVAL;
	return 0;
}

static void box_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, atomic64_read(&ticks));
	if (is_sampling_event(event))
		samplers[event->pmu - boxes] = event;
}

static void box_stop(struct perf_event *event, int flags)
{
	box_read(event);
	if (is_sampling_event(event))
		samplers[event->pmu - boxes] = NULL;
}

static int box_add(struct perf_event *event, int flags)
{
	box_start(event, flags);
	return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *page)
{
	return sysfs_emit(page, "0\n");
}
static DEVICE_ATTR_RO(cpumask);

/* In two pieces, as AMD's event field is. */
PMU_FORMAT_ATTR(event, "config:0-3,8-11");
PMU_EVENT_ATTR_STRING(reads, reads, "event=0x1");
PMU_EVENT_ATTR_STRING(reads.unit, reads_unit, "MiB");
PMU_EVENT_ATTR_STRING(reads.scale, reads_scale, "6.103515625e-5");

static struct attribute *top_attributes[] = { &dev_attr_cpumask.attr, NULL };
static struct attribute *format_attributes[] = { &format_attr_event.attr, NULL };
static struct attribute *event_attributes[] = {
	&reads.attr.attr, &reads_unit.attr.attr, &reads_scale.attr.attr, NULL,
};

static const struct attribute_group top_group = { .attrs = top_attributes };
static const struct attribute_group format_group = { .name = "format", .attrs = format_attributes };
static const struct attribute_group event_group = { .name = "events", .attrs = event_attributes };
static const struct attribute_group *groups[] = { &top_group, &format_group, &event_group, NULL };

static int __init uncore_init(void)
{
	static const char * const names[BOXES] = { "uncore_test_0", "uncore_test_1" };
	int box, error;

	for (box = 0; box < BOXES; box++) {
		boxes[box] = (struct pmu){
			.module = THIS_MODULE,
			.task_ctx_nr = perf_invalid_context,
			.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
			.attr_groups = groups,
			.event_init = box_event_init,
			.add = box_add,
			.del = box_stop,
			.start = box_start,
			.stop = box_stop,
			.read = box_read,
		};
		error = perf_pmu_register(&boxes[box], names[box], -1);
		if (error)
			break;
	}
	while (error && box--)
		perf_pmu_unregister(&boxes[box]);
	return error;
}
module_init(uncore_init);

static void __exit uncore_exit(void)
{
	int box;

	for (box = 0; box < BOXES; box++)
		perf_pmu_unregister(&boxes[box]);
}
module_exit(uncore_exit);

MODULE_DESCRIPTION("An uncore PMU for libpfmon's tests");
MODULE_LICENSE("GPL");
