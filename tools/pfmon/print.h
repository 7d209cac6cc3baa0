/* SPDX-License-Identifier: MIT */
/* A result as tables, and as perf stat's CSV. */
#ifndef PFMON_PRINT_H
#define PFMON_PRINT_H

#include "job.h"

/* Lines that start with '#', which suit both. */
void print_header(const struct job *job, FILE *out);

void print_table(const struct job *job, FILE *out);
void print_table_interval(const struct job *job, const struct row *row, FILE *out);

void print_csv(const struct job *job, FILE *out);
void print_csv_totals(const struct job *job, FILE *out);
void print_csv_row(const struct job *job, enum row_kind kind, const struct row *row, FILE *out);

#endif
