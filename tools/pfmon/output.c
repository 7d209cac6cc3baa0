// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "outfile.h"
#include "output.h"
#include "print.h"
#include "ranks.h"
#include "result_json.h"
#include "sample.h"
#include "saved.h"
#include "table.h"
#include "text.h"

static struct outfile outfile;
static bool begun;		/* the header is out */

static char *launch;
static char *saved_path;
static bool claimed;		/* ... and not yet answered for */
static bool has_company;

/* pfmon failed before it had results: the launch must not hide the one before it. */
static void abandon_claim(void)
{
	if (claimed && has_company)
		saved_mark_failed(saved_path);
	else if (claimed)
		saved_abandon(saved_path);
}

void output_claim(const struct job *job)
{
	const char *run = job->options.save;

	if (!run)
		return;
	launch = launcher_launch_name(&job->place);
	saved_path = saved_claim(run, launch, job->place.rank);
	if (!saved_path)
		die("cannot save in %s: %s; give --save a directory that you can write to", run,
		    strerror(errno));
	claimed = true;
	has_company = launcher_has_company(&job->place);
	atexit(abandon_claim);
}

void output_open(struct job *job)
{
	static char buffer[1 << 16];

	/* In one write, a rank's table is not mixed up with another's. */
	setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));
	if (job->options.outfile)
		outfile_open(&outfile, job, job->options.outfile);
}

static FILE *stream(void)
{
	return outfile.stream ?: stderr;
}

static FILE *begin(const struct job *job)
{
	if (begun)
		return stream();
	begun = true;
	if (outfile.stream)
		outfile_begin(&outfile, job);
	if (job->options.with_header && job->options.format != FORMAT_JSON)
		print_header(job, stream());
	return stream();
}

static void print_interval(const struct job *job, const struct row *row, FILE *out)
{
	if (job->options.format == FORMAT_CSV)
		print_csv_row(job, ROW_INTERVAL, row, out);
	else
		print_table_interval(job, row, out);
}

void output_interval(struct job *job, const struct row *row)
{
	const struct options *options = &job->options;

	if (options->format == FORMAT_JSON)
		return;
	if (!outfile.failure)
		print_interval(job, row, begin(job));
	if (outfile.stream && outfile_flush(&outfile))
		print_interval(job, row, stderr);
	fflush(stderr);
	if (!options->save)
		result_drop_rows(&job->result, ROW_INTERVAL);
}

static void print_result(const struct job *job, FILE *out)
{
	if (job->options.format == FORMAT_JSON) {
		document_print(result_to_json(&job->result, &job->metrics, false), 2, out);
	} else if (job->options.format == FORMAT_CSV) {
		print_csv(job, out);
	} else {
		print_table(job, out);
		sample_print(out);
	}
}

static int save_file(const struct job *job, const struct result *result, const char *path)
{
	json_t *document = result_to_json(result, &job->metrics, true);
	int failure = saved_write(path, document);

	json_decref(document);
	return failure ?: sample_save(path, result == &job->result ? NULL : result);
}

static int save_rank(const struct result *rank, void *data)
{
	const struct job *job = data;
	char *path = saved_claim(job->options.save, launch, rank->rank);
	int failure = path ? save_file(job, rank, path) : errno;

	free(path);
	return failure;
}

/* A claim that could not be written stays, so that the report names this rank. */
static bool save_result(struct job *job)
{
	int failure;

	claimed = false;
	if (ranks_found(&job->result)) {
		saved_abandon(saved_path);
		failure = ranks_each(&job->result, save_rank, job);
	} else {
		failure = save_file(job, &job->result, saved_path);
	}
	if (failure)
		result_warn(&job->result, "cannot save %s: %s; these are the only copy of the results",
			    saved_path, strerror(failure));
	return !failure;
}

/* Thousands of tables are no use to anybody who has asked for files. */
static bool wants_printing(const struct job *job)
{
	const struct options *options = &job->options;

	return !options->save || !launcher_has_company(&job->place) || outfile.stream ||
	       options->format != FORMAT_TABLE;
}

/* Where CSV shares the stream, they are comments in it. */
static void print_warnings(const struct job *job, bool beside_results)
{
	enum format format = job->options.format;

	if (format == FORMAT_JSON)
		return;
	for (size_t i = 0; i < job->result.nr_warnings; i++)
		print_line(stderr, STYLE_WARNING, "%spfmon: %s",
			   beside_results && format == FORMAT_CSV ? "# " : "",
			   job->result.warnings[i]);
}

bool output_result(struct job *job)
{
	const struct options *options = &job->options;
	bool saved = !options->save || save_result(job), written = true;
	bool speaks = wants_printing(job) || job->place.rank == 0 || !saved;

	if (outfile.stream) {
		bool has_intervals = options->interval_ns && !outfile.failure;
		int failure;

		print_result(job, begin(job));
		failure = outfile_close(&outfile, job);
		/* CSV has intervals in place of totals, and they have gone with the file. */
		if (failure && has_intervals && options->format == FORMAT_CSV)
			print_csv_totals(job, stderr);
		written = !failure;
		if (failure)
			result_warn(&job->result, "cannot write %s: %s", outfile.path,
				    strerror(failure));
	} else if (saved && wants_printing(job)) {
		print_result(job, begin(job));
	}
	if (!saved || !written)
		print_result(job, begin(job));
	written &= sample_print_apart(job, options->save && saved);
	if (speaks)
		print_warnings(job, !options->outfile || !saved || !written);
	if (speaks && options->save && saved && options->format == FORMAT_TABLE) {
		char *run = text_path_word(options->save);

		print_line(stderr, STYLE_FAINT, "pfmon: saved; read it with pfmon-report %s", run);
		free(run);
	}
	return !fflush(stderr) && saved && written;
}
