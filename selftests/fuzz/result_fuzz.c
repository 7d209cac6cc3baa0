// SPDX-License-Identifier: MIT
/* Two ranks' saved results, merged and reported in every format. */
#include "../../tools/report/show.h"
#include "fuzz.h"

static void read_run(struct merge *merge, const char *path, const struct request *request)
{
	merge_run(merge, path, request);
	notes_gather(merge);
}

bool fuzz_one(struct input *input)
{
	static const char *const paths[] = { "run/rank-0.json", "run/rank-1.json" };
	unsigned int choice = fuzz_write_documents(input, paths, ARRAY_SIZE(paths));
	struct request request = { .rank = NO_RANK, .by = choice % 8, .all_members = true };
	struct merge both, second;
	bool whole;

	if (request.by > NR_VIEW_KINDS)
		request.by = NR_VIEW_KINDS;
	read_run(&both, "run", &request);
	if (choice % 8 == 7) {
		read_run(&second, paths[1], &request);
		for (enum report_format format = 0; format <= REPORT_JSON; format++)
			show_difference(&both, &second, format);
		merge_free(&second);
	} else if (request.by >= VIEW_REGION || both.views[request.by].nr_members) {
		show_tables(&both, request.by);
		show_csv(&both, request.by);
		show_json(&both);
	}
	whole = !json_array_size(both.damaged);
	merge_free(&both);
	return whole;
}
