/* SPDX-License-Identifier: MIT */
/* pfmon's command line, checked and converted. */
#ifndef PFMON_OPTIONS_H
#define PFMON_OPTIONS_H

#include <pfmon.h>

#include "util.h"

enum action {
	ACTION_MEASURE,
	ACTION_CHECK,
	ACTION_LIST,
	ACTION_LIST_LONG,
	ACTION_DESCRIBE,
	ACTION_MACHINE,
};

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct options {
	enum action action;
	const char *subject;		/* -i's event, or -l's pattern */
	bool verbose;

	char **event_lists;		/* one for each -e and -c */
	size_t nr_event_lists;
	bool lists_are_sets;
	unsigned int *priv_levels;	/* of the first events; 0 changes nothing */
	size_t nr_priv_levels;
	char **metrics;
	size_t nr_metrics;

	/* All that the library is told, but for a command's pid. */
	struct pfmon_options monitor;
	char **command;			/* NULL if there is none */
	pid_t attach;
	bool system_wide;
	bool pin_command;
	bool no_follow;
	bool no_command_output;

	uint64_t timeout_ns;
	uint64_t delay_ns;
	bool dont_start;
	const char *trigger_start, *trigger_stop;
	bool trigger_repeat;

	bool exact;
	unsigned int repeat;
	bool regions;
	const char *mux_trace;

	enum format format;
	const char *separator;
	const char *outfile;
	const char *save;
	uint64_t interval_ns;
	bool append;
	bool with_header;
	bool show_time;
	bool per_thread;
	bool per_cpu;
};

/* Exits after --help or --version, and on any mistake. */
void options_parse(struct options *options, int argc, char **argv);
/* Refuses what does not go together, and fills in the target. */
void options_settle(struct options *options);
void options_help(void);

static inline const char *levels_name(unsigned int levels)
{
	if (levels == (PFMON_USER | PFMON_KERNEL))
		return "user and kernel";
	return levels == PFMON_KERNEL ? "kernel" : "user";
}

static inline bool options_rerun(const struct options *options)
{
	return options->exact || options->repeat > 1;
}

static inline bool options_triggers(const struct options *options)
{
	return options->trigger_start || options->trigger_stop;
}

static inline bool options_start_later(const struct options *options)
{
	return options->delay_ns || options->dont_start || options->trigger_start;
}

#endif
