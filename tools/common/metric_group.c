// SPDX-License-Identifier: MIT
/* The argument of -m: a definition, a group's name, or a group's file. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "metric.h"
#include "text.h"
#include "textfile.h"

#define GROUP_SUFFIX	".metrics"

/* Directories separated by colons: the user's first, so that they can replace ours. */
static char *search_path(void)
{
	const char *extra = getenv("PFMON_METRICS_PATH");
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	bool has_config = config && *config;
	char program[PATH_MAX] = "";

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) > 0)
		*strrchr(program, '/') = '\0';
	return xasprintf("%s:%s%s/pfmon/metrics:%s/../share/pfmon/metrics", extra ?: "",
			 has_config ? config : home ?: "", has_config ? "" : "/.config", program);
}

/* Returns the group's file or NULL, and lists the other groups in @others. */
static char *search_directory(const char *directory, const char *name, FILE *others)
{
	struct dirent **entries = NULL;
	int nr = scandir(directory, &entries, NULL, alphasort);
	char *found = NULL;

	for (int i = 0; i < nr; i++) {
		const char *file = entries[i]->d_name, *suffix = strrchr(file, '.');

		if (!found && suffix && !strcasecmp(suffix, GROUP_SUFFIX)) {
			int length = (int)(suffix - file);

			if (!strncasecmp(file, name, length) && !name[length])
				found = xasprintf("%s/%s", directory, file);
			fprintf(others, "%s%.*s", ftell(others) ? ", " : "", length, file);
		}
		free(entries[i]);
	}
	free(entries);
	return found;
}

static char *find_group(const char *name)
{
	char *path = search_path(), *rest = path, *found = NULL, *names;
	size_t size;
	FILE *others = must_have(open_memstream(&names, &size));

	while (rest && !found)
		found = search_directory(strsep(&rest, ":"), name, others);
	fclose(others);
	if (!found && !access(name, F_OK))
		found = xstrdup(name);
	if (!found)
		die("-m: there is no metric group '%s'; use one of these (%s), a file, or 'name=expression'",
		    name, names);
	free(names);
	free(path);
	return found;
}

/* @line is "name = expression", and is cut up; @where starts an error message. */
static void define(struct metrics *metrics, char *line, const char *where,
		   event_test *is_event, const void *context)
{
	char *expression = line, *name = text_trim(strsep(&expression, "=")), *error;

	if (!expression || !*name || !*text_trim(expression))
		die("%s: write a metric as 'name = expression', and a comment after a '#'", where);
	expression = text_trim(expression);
	error = metrics_define(metrics, name, expression, is_event, context);
	if (error)
		die("%s: cannot use '%.200s' for %s: %s", where, expression, name, error);
}

static void add_group(struct metrics *metrics, const char *path, event_test *is_event,
		      const void *context)
{
	struct textfile file;
	size_t nr = 0;
	char *line;

	textfile_read(&file, path);
	while ((line = textfile_line(&file))) {
		char *where = xasprintf("%s:%u", path, file.line);

		if (++nr > RESULT_MAX_METRICS)
			die("%s: more than %d metrics; split the group", where, RESULT_MAX_METRICS);
		define(metrics, line, where, is_event, context);
		free(where);
	}
	if (!nr)
		die("%s defines no metric; write one on each line, as 'name = expression'", path);
	free(file.text);
}

void metrics_add(struct metrics *metrics, const char *argument, event_test *is_event,
		 const void *context)
{
	char *copy = xstrdup(argument), *rest = copy;
	struct metrics more = {};

	if (strchr(copy, '=') && access(copy, F_OK)) {
		define(&more, copy, "-m", is_event, context);
		metrics_take(metrics, &more);
		rest = NULL;
	}
	while (rest) {
		char *path = find_group(text_trim(strsep(&rest, ",")));

		add_group(&more, path, is_event, context);
		metrics_take(metrics, &more);
		free(path);
	}
	free(copy);
}

void metrics_for_result(struct metrics *metrics, char *const *arguments, size_t nr,
			struct result *result)
{
	for (size_t i = 0; i < nr; i++)
		metrics_add(metrics, arguments[i], result_has_event, result);
	for (size_t i = 0; i < result->nr_metrics; i++) {
		const struct metric_definition *saved = &result->metrics[i];
		char *fault;

		if (metrics_find(metrics, saved->name))
			continue;
		fault = metrics_define(metrics, saved->name, saved->expression, result_has_event,
				       result);
		if (fault)
			result_warn(result, "the saved metric %s is left out: %s", saved->name, fault);
		free(fault);
	}
}
