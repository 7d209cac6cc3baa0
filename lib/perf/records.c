// SPDX-License-Identifier: MIT
/* perf's samples and side band, as the everyday API's records. */
#include <sys/ioctl.h>

#include "perf.h"

/* The layouts that PFM_SAMPLE_TYPE gives; see <linux/perf_event.h>. */
struct throttle {
	struct perf_event_header header;
	uint64_t time, id;
};

struct side_band_trailer {
	pid_t pid, tid;
	uint64_t time;
	int cpu, reserved;
	uint64_t id;
};

union side_band {
	struct {
		pid_t pid, tid;
		uint64_t start, length, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			};
			struct {
				uint8_t build_id_size, reserved[3], build_id[20];
			};
		};
		uint32_t protection, flags;
		char path[];
	} mmap;
	struct {
		pid_t pid, tid;
		char name[];
	} comm;
	struct {
		pid_t pid, parent_pid, tid, parent_tid;
	} task;
	struct {
		uint64_t id, count;
	} lost;
};

int pfm_sampler_add(struct pfm_perf *perf, int fd, const struct pfm_event *event)
{
	struct pfm_sampler *sampler = PFM_APPEND(perf->samplers, perf->sampler_count);

	if (!sampler)
		return -1;
	sampler->event = event;
	ioctl(fd, PERF_EVENT_IOC_ID, &sampler->id);
	return 0;
}

static const struct pfm_event *event_with_id(const struct pfm_perf *perf, uint64_t id)
{
	size_t low = 0, high = perf->sampler_count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (perf->samplers[middle].id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return perf->samplers[low].event;
}

static uint64_t sample_time(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE ? ((const struct pfm_sample_head *)header)->time : 0;
}

static int deliver_sample(const struct pfm_walk *walk,
			  const struct pfm_ring *ring,
			  const struct perf_event_header *header)
{
	const struct pfm_sample_head *sample = (const void *)header;
	struct pfm_perf *perf = walk->mon->perf;
	const struct pfm_event *event;
	struct pfmon_record record;
	bool kernel, hidden;

	if (header->type == PERF_RECORD_THROTTLE) {
		event = event_with_id(perf, ((const struct throttle *)header)->id);
		perf->tallies[event->index].throttled = true;
	}
	if (header->type != PERF_RECORD_SAMPLE)
		return 0;

	event = event_with_id(perf, sample->id);
	perf->tallies[event->index].sampled++;
	kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	hidden = kernel && !(event->info.levels & PFMON_KERNEL);
	record = (struct pfmon_record){
		PFMON_RECORD_SAMPLE, sample->pid, sample->tid, sample->cpu, sample->time,
		.sample = {
			.event = event->index,
			.ip = hidden ? 0 : sample->ip,
			.period = pfm_period_of(event),
			.kernel = kernel && !hidden,
		},
	};
	pfm_take_stack(&(struct pfm_cursor){ sample->rest }, walk->mon, &record.sample);
	return walk->visit(&record, walk->data);
}

const struct pfm_ring_format pfm_format_samples = { sample_time, deliver_sample };

static const struct side_band_trailer *trailer_of(const struct perf_event_header *header)
{
	return (const struct side_band_trailer *)((const char *)header + header->size) - 1;
}

static uint64_t side_band_time(const struct perf_event_header *header)
{
	return trailer_of(header)->time;
}

static struct pfmon_mmap mapping_of(const struct perf_event_header *header)
{
	const union side_band *body = (const void *)(header + 1);
	struct pfmon_mmap mapping = {
		.start = body->mmap.start, .length = body->mmap.length,
		.offset = body->mmap.offset, .path = body->mmap.path,
	};

	if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id_size = body->mmap.build_id_size;
		mapping.build_id = body->mmap.build_id;
	} else {
		mapping.major = body->mmap.major;
		mapping.minor = body->mmap.minor;
		mapping.inode = body->mmap.inode;
	}
	return mapping;
}

static int deliver_side_band(const struct pfm_walk *walk,
			     const struct pfm_ring *ring,
			     const struct perf_event_header *header)
{
	const union side_band *body = (const void *)(header + 1);
	const struct side_band_trailer *writer = trailer_of(header);
	struct pfmon_record record = {
		.pid = writer->pid, .tid = writer->tid, .cpu = writer->cpu, .time_ns = writer->time,
	};

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		record.type = PFMON_RECORD_MMAP;
		record.mmap = mapping_of(header);
		break;
	case PERF_RECORD_COMM:
		record.type = PFMON_RECORD_COMM;
		record.pid = body->comm.pid;
		record.tid = body->comm.tid;
		record.comm = (struct pfmon_comm){
			body->comm.name, header->misc & PERF_RECORD_MISC_COMM_EXEC,
		};
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record.type = header->type == PERF_RECORD_FORK ? PFMON_RECORD_FORK : PFMON_RECORD_EXIT;
		record.pid = body->task.pid;
		record.tid = body->task.tid;
		record.task = (struct pfmon_task){ body->task.parent_pid, body->task.parent_tid };
		break;
	case PERF_RECORD_LOST:
		record.type = PFMON_RECORD_LOST;
		record.lost = body->lost.count;
		break;
	default:
		return 0;
	}
	if (pfm_threads_note(walk->mon, &record) || pfm_privileged_note(walk->mon, &record))
		return -1;
	return walk->visit ? walk->visit(&record, walk->data) : 0;
}

const struct pfm_ring_format pfm_format_side_band = { side_band_time, deliver_side_band };
