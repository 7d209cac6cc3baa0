/* SPDX-License-Identifier: MIT */
/* What pfmon-mux writes to standard output. */
#ifndef PFMON_MUX_PRINT_H
#define PFMON_MUX_PRINT_H

#include "score.h"
#include "text.h"
#include "trace_read.h"

struct row {
	const char *policy;	/* with its parameters, as it was given */
	const char *estimator;
	uint32_t counters;
	uint64_t slice_ns;
	const char *event;	/* NULL for all of them */
	struct score score;
	double cost;		/* percent added to the run's time */
};

struct number_text duration_text(uint64_t ns);

void print_table(const struct row *rows, size_t nr_rows);
void print_csv(const struct row *rows, size_t nr_rows);
/* Error against cost. Rows that differ only in their slice are joined by a line. */
void print_svg(const struct row *rows, size_t nr_rows);
/* The trace itself, as CSV with a row for each event of each slice. */
void print_slices(const struct trace *trace);

#endif
