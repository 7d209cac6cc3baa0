// SPDX-License-Identifier: MIT
/* What a program leaves in the file of --regions: the header's counters, and then chunks. */
#include <unistd.h>

#include "../../lib/region/layout.h"
#include "../../tools/pfmon/print.h"
#include "../../tools/pfmon/regions.h"
#include "fuzz.h"
#include "result_json.h"

#define EVENTS "page-faults,task-clock"

static void scribble(struct input *input)
{
	int fd = atoi(strchr(getenv(PFM_REGIONS_VARIABLE), ':') + 1);
	struct pfm_regions_header header;
	uint64_t chunks;

	assert(pread(fd, &header, sizeof(header), 0) == sizeof(header));
	chunks = header.size;
	header.used += 16 * TAKE(input, uint16_t);
	header.problem_taken = TAKE(input, uint8_t);
	header.greeting.other_version = TAKE(input, uint8_t);
	memset(header.problem, header.problem_taken, sizeof(header.problem));
	assert(pwrite(fd, &header, sizeof(header), 0) == sizeof(header));
	assert(pwrite(fd, input->at, input->size, chunks) == input->size);
}

bool fuzz_one(struct input *input)
{
	static struct pfmon *planned;
	struct job job = { .options = { .separator = ",", .regions = true, .repeat = 1 } };
	json_t *document;
	bool has_rows;

	planned = planned ?: pfmon_new(EVENTS, NULL);
	result_add_event(&job.result, "page-faults");
	result_add_event(&job.result, "task-clock")->scale = 1e-6;
	regions_prepare(EVENTS, &job.options.monitor, planned);
	scribble(input);
	regions_collect(&job.result);

	print_table(&job, stdout);
	print_csv(&job, stdout);
	document = result_to_json(&job.result, &job.metrics, false);
	json_decref(document);
	has_rows = job.result.rows[ROW_REGION].nr;
	result_free(&job.result);
	return has_rows;
}
