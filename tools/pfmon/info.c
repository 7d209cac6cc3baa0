// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "info.h"
#include "options.h"
#include "table.h"
#include "text.h"

/* The first processor's entry: x86 and POWER name the model, arm64 numbers it. */
static char *cpu_model(void)
{
	static const char *const keys[] = { "model name", "cpu", "CPU implementer", "CPU part" };
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	char *line = NULL, *model = xstrdup("");
	size_t size = 0;

	while (cpuinfo && getline(&line, &size, cpuinfo) > 1) {
		char *value = line, *key = text_trim(strsep(&value, ":"));

		for (size_t i = 0; value && i < ARRAY_SIZE(keys); i++) {
			bool numbered = !strncmp(key, "CPU ", 4);
			char *longer;

			if (strcmp(key, keys[i]) != 0)
				continue;
			longer = xasprintf("%s%s%s%s%s", model, *model ? ", " : "",
					   numbered ? key + 4 : "", numbered ? " " : "",
					   text_trim(value));
			free(model);
			model = longer;
		}
	}
	if (cpuinfo)
		fclose(cpuinfo);
	free(line);
	return model;
}

void info_describe_host(struct result *result)
{
	struct utsname system;

	uname(&system);
	result->host = xstrdup(system.nodename);
	result->arch = xstrdup(system.machine);
	result->kernel = xstrdup(system.release);
	result->cpu_model = cpu_model();
}

static int add_pmu(const struct pfmon_pmu *pmu, void *table)
{
	table_cell(table, STYLE_STRONG, "%s", pmu->name);
	if (pmu->usable)
		table_cell(table, STYLE_PLAIN, "%s", pfmon_source_name(pmu->source));
	else
		table_cell(table, STYLE_WARNING, "none");
	table_cell(table, STYLE_PLAIN, "%s", pmu->counters ? grouped(pmu->counters).text : "");
	table_cell(table, STYLE_PLAIN, "%s", pmu->reason ?: "");
	return 0;
}

void info_print_machine(void)
{
	struct table *table = table_new("llrl");
	struct result host = {};

	info_describe_host(&host);
	print_line(stdout, STYLE_PLAIN, "pfmon %s on Linux %s, %s (%s)", pfmon_version(),
		   host.kernel, host.arch, host.cpu_model);
	putchar('\n');
	table_heading(table, "PMU", "source", "counters", "why");
	if (pfmon_each_pmu(add_pmu, table))
		die("%s", pfmon_error());
	table_print(table, stdout);
	result_free(&host);
}

struct listing {
	regex_t *pattern;
	bool with_descriptions;
	size_t nr;
};

static int list_event(const struct pfmon_event *event, void *data)
{
	struct listing *listing = data;

	if (listing->pattern && regexec(listing->pattern, event->name, 0, NULL, 0))
		return 0;
	listing->nr++;
	if (listing->with_descriptions)
		print_line(stdout, STYLE_PLAIN, "%-40s [%s]%s%s", event->name, event->pmu,
			   *event->description ? " " : "", event->description);
	else
		print_line(stdout, STYLE_PLAIN, "%s", event->name);
	return 0;
}

void info_print_events(const char *pattern, bool with_descriptions)
{
	struct listing listing = { .with_descriptions = with_descriptions };
	regex_t compiled;

	if (pattern) {
		int fault = regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB);
		char cause[100];

		if (fault) {
			regerror(fault, &compiled, cause, sizeof(cause));
			die("'%s' is not a regular expression: %s", pattern, cause);
		}
		listing.pattern = &compiled;
	}
	if (pfmon_each_event(list_event, &listing))
		die("%s", pfmon_error());
	if (pattern && !listing.nr)
		die("no event here matches '%s'; pfmon -l lists them all", pattern);
	if (pattern)
		regfree(&compiled);
}

static void print_field(const char *name, const char *value)
{
	if (value && *value)
		print_line(stdout, STYLE_PLAIN, "%-12s %s", name, value);
}

static void describe(const struct pfmon_event *event, const char *refusal)
{
	print_field("name", event->name);
	print_field("resolves to", event->canonical);
	print_field("description", event->description);
	print_field("PMU", event->pmu);
	printf("%-12s type %" PRIu32 ", config 0x%" PRIx64, "encoding", event->perf_type,
	       event->perf_config[0]);
	for (size_t i = 1; i < ARRAY_SIZE(event->perf_config); i++)
		if (event->perf_config[i])
			printf(", config%zu 0x%" PRIx64, i, event->perf_config[i]);
	putchar('\n');
	print_field("levels", levels_name(event->levels));
	print_field("unit", event->unit);
	print_field("counts", event->host_wide ? "the whole host" : "the target");
	print_field("source", refusal ? "none" : pfmon_source_name(event->source));
	print_field("why", refusal ?: event->source_reason);
}

void info_print_event(const char *names, const struct pfmon_options *options)
{
	struct pfmon *monitor = pfmon_new(names, options);
	const char *refusal;

	if (!monitor)
		die("%s", pfmon_error());
	refusal = pfmon_plan(monitor) < 0 ? pfmon_error() : NULL;
	for (size_t i = 0; i < pfmon_event_count(monitor); i++) {
		if (i)
			putchar('\n');
		describe(pfmon_event(monitor, i), refusal);
	}
	pfmon_close(monitor);
}

void info_print_plan(const struct pfmon *plan, FILE *out)
{
	struct table *table = table_new("lrllll");

	table_heading(table, "event", "set", "levels", "source", "resolves to", "why");
	for (size_t i = 0; i < pfmon_event_count(plan); i++) {
		const struct pfmon_event *event = pfmon_event(plan, i);

		table_cell(table, STYLE_STRONG, "%s", event->name);
		table_cell(table, STYLE_PLAIN, "%s",
			   event->set == PFMON_NO_SET ? "" : grouped(event->set).text);
		table_cell(table, STYLE_PLAIN, "%s", levels_name(event->levels));
		table_cell(table, STYLE_PLAIN, "%s", pfmon_source_name(event->source));
		table_cell(table, STYLE_PLAIN, "%s", event->canonical);
		table_cell(table, STYLE_PLAIN, "%s", event->source_reason ?: "");
	}
	table_print(table, out);
}
