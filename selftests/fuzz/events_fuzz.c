// SPDX-License-Identifier: MIT
/* Lines: an event string, a list of CPUs, and then the files of two PMUs in sysfs. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pfmon.h>

#include "../../lib/names/names.h"
#include "../../lib/util.h"
#include "fuzz.h"

typeof(open) __real_open;
typeof(scandir) __real_scandir;
typeof(pfm_name_suggest) __real_pfm_name_suggest;

static const char *redirect(const char *path)
{
	return strncmp(path, PFM_SYSFS, strlen(PFM_SYSFS)) ? path : path + 1;
}

int __wrap_open(const char *path, int flags, int mode)
{
	return __real_open(redirect(path), flags, mode);
}

int __wrap_scandir(const char *path, struct dirent ***entries, void *filter, void *compare)
{
	return __real_scandir(redirect(path), entries, filter, compare);
}

/* Most inputs name no event, and the search for a near one would take all the time. */
bool __wrap_pfm_name_suggest(char *suggestion, const char *name)
{
	return strlen(name) % 16 == 7 && __real_pfm_name_suggest(suggestion, name);
}

static void put(const char *file, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", redirect(PFM_SYSFS), file);
	fuzz_write(path, text, strlen(text));
}

static void __attribute__((constructor)) choose_processor(void)
{
	setenv("LIBPFM_FORCE_PMU", "amd64_fam17h_zen2", 1);
}

static void make_sysfs(char **lines, int nr)
{
	static const char *const files[] = {
		"uncore_box_0/format/event", "uncore_box_0/events/reads",
		"uncore_box_0/events/reads.scale", "uncore_box_0/events/reads.unit",
		"cpu/format/event",
	};

	put("cpu/type", "4");
	put("uncore_box_0/type", "12");
	put("uncore_box_0/cpumask", "0");
	for (int i = 0; i < ARRAY_SIZE(files); i++)
		put(files[i], i < nr ? lines[i] : "");
}

bool fuzz_one(struct input *input)
{
	int nr;
	char **lines = fuzz_lines(input, &nr);
	struct pfm_ids cpus = {};
	struct pfmon *mon;

	make_sysfs(lines + 2, nr - 2);
	if (nr > 1 && !pfm_cpus_parse(&cpus, lines[1]))
		assert(cpus.count && pfm_ids_have(&cpus, pfm_ids_highest(&cpus)));
	mon = pfmon_new(lines[0], NULL);
	for (size_t i = 0; i < pfmon_event_count(mon); i++) {
		const struct pfmon_event *event = pfmon_event(mon, i);

		assert(*event->name && strstr(lines[0], event->name));
		assert(*event->canonical && event->levels);
		/* Anything else could not be saved and read back. */
		assert(event->scale > 0 && __builtin_isfinite(event->scale));
	}
	pfmon_close(mon);
	free(cpus.ids);
	free(lines);
	return mon;
}
