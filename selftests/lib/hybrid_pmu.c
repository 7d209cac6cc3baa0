// SPDX-License-Identifier: GPL-2.0
/*
 * The PMU of a second kind of core, which only CPU 1 has. As on a hybrid processor,
 * it refuses other CPUs, and a thread's event waits while the thread is on one.
 * It counts nanoseconds, and accepts a period but never overflows.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/version.h>

#define SMALL_CPU 1

static int small_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type || (event->cpu >= 0 && event->cpu != SMALL_CPU))
		return -ENOENT;
	return 0;
}

static void small_read(struct perf_event *event)
{
	u64 now = local_clock();

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void small_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, local_clock());
}

static void small_stop(struct perf_event *event, int flags)
{
	small_read(event);
}

static int small_add(struct perf_event *event, int flags)
{
	small_start(event, flags);
	return 0;
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0)
#define FILTER filter
static bool small_filter(struct pmu *pmu, int cpu)
{
	return cpu != SMALL_CPU;
}
#else
#define FILTER filter_match
static int small_filter(struct perf_event *event)
{
	return smp_processor_id() == SMALL_CPU;
}
#endif

static ssize_t cpus_show(struct device *device, struct device_attribute *attribute, char *page)
{
	return sysfs_emit(page, "%d\n", SMALL_CPU);
}
static DEVICE_ATTR_RO(cpus);

static struct attribute *attributes[] = { &dev_attr_cpus.attr, NULL };
static const struct attribute_group group = { .attrs = attributes };
static const struct attribute_group *groups[] = { &group, NULL };

static struct pmu small = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = groups,
	.event_init = small_event_init,
	.FILTER = small_filter,
	.add = small_add,
	.del = small_stop,
	.start = small_start,
	.stop = small_stop,
	.read = small_read,
};

static int __init hybrid_init(void)
{
	return perf_pmu_register(&small, "small", -1);
}
module_init(hybrid_init);

static void __exit hybrid_exit(void)
{
	perf_pmu_unregister(&small);
}
module_exit(hybrid_exit);

MODULE_DESCRIPTION("A second kind of core for libpfmon's tests");
MODULE_LICENSE("GPL");
