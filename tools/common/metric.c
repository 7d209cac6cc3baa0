// SPDX-License-Identifier: MIT
/*
 * muparser does the arithmetic. Event names are not identifiers to it, so each
 * is replaced by a variable before it sees the expression.
 */
#include <ctype.h>
#include <muParserDLL.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lazy.h"
#include "metric.h"

#define MUPARSER(function)	LAZY("libmuparser.so.2", function)
#define MAX_EXPRESSION		1000

struct formula {
	muParserHandle_t parser;
	double variables[METRIC_MAX_OPERANDS];
};

struct translation {
	struct metric *metric;
	event_test *is_event;
	const void *context;
	FILE *out;
	const char *error;
};

static bool is_operand(const struct translation *t, const char *text, size_t length)
{
	char *name = xstrndup(text, length);
	bool known = !strcasecmp(name, METRIC_SECONDS) || t->is_event(name, t->context);

	free(name);
	return known;
}

static void put_operand(struct translation *t, const char *text, size_t length)
{
	struct metric *metric = t->metric;
	size_t i;

	for (i = 0; i < metric->nr_operands; i++)
		if (!strncasecmp(metric->operands[i], text, length) &&
		    !metric->operands[i][length])
			break;
	if (i == METRIC_MAX_OPERANDS) {
		t->error = "it has more than 12 events; split it into smaller metrics";
		return;
	}
	if (i == metric->nr_operands) {
		metric->operands[metric->nr_operands++] = xstrndup(text, length);
		metric->nr_missing += !is_operand(t, text, length);
	}
	fprintf(t->out, " v%zu ", i);
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

static size_t word_length(const char *text)
{
	size_t n = 0;

	while (is_name_character(text[n]) ||
	       (text[n] == ':' && (text[n + 1] == ':' || is_name_character(text[n + 1]))))
		n++;
	return n;
}

/* "branches-branch-misses": the longest run of words that is an event, or else all. */
static size_t name_length(const struct translation *t, const char *text)
{
	size_t n = word_length(text), known = 0;

	if (text[n] != '-')
		return n;
	for (;; n += 1 + word_length(text + n + 1)) {
		if (is_operand(t, text, n))
			known = n;
		if (text[n] != '-' || !is_name_character(text[n + 1]))
			return known ? known : n;
	}
}

/* Translates one token, and returns its length. */
static size_t translate_token(struct translation *t, const char *text)
{
	size_t n = 1;
	char *end;

	if (*text == '[') {
		n = strcspn(text, "]");
		if (!text[n] || n == 1)
			t->error = "a '[' needs an event's name and a ']' after it";
		else
			put_operand(t, text + 1, n - 1);
		return n + 1;
	}
	if (isalpha((unsigned char)*text) || *text == '_') {
		n = word_length(text);
		if (text[n + strspn(text + n, " \t")] == '(') {
			for (size_t i = 0; i < n; i++)
				fputc(tolower((unsigned char)text[i]), t->out);
			return n + strspn(text + n, " \t");
		}
		n = name_length(t, text);
		put_operand(t, text, n);
		return n;
	}
	if (isdigit((unsigned char)*text)) {
		(void)strtod(text, &end);
		n = end - text;
	} else if (!strchr("+-*/^(),. \t", *text)) {
		t->error = "use events, numbers, + - * / ^, parentheses and functions such as min(); put a name like [cpu/event=0x8/] in square brackets";
	}
	fwrite(text, 1, n, t->out);
	return n;
}

static char *compile(struct metric *metric, const char *text)
{
	struct formula *formula = xcalloc(1, sizeof(*formula));
	int nr_results = 0;

	metric->formula = formula;
	formula->parser = must_have(MUPARSER(mupCreate)(muBASETYPE_FLOAT));
	for (size_t i = 0; i < metric->nr_operands; i++) {
		char name[24];

		snprintf(name, sizeof(name), "v%zu", i);
		MUPARSER(mupDefineVar)(formula->parser, name, &formula->variables[i]);
	}
	MUPARSER(mupSetExpr)(formula->parser, text);
	MUPARSER(mupEvalMulti)(formula->parser, &nr_results);
	if (MUPARSER(mupError)(formula->parser))
		return xstrdup("it is not complete arithmetic; look for a missing operator, operand or parenthesis, or an unknown function");
	if (nr_results != 1)
		return xstrdup("it has a comma outside a function; write numbers as 1000.5, and give each metric its own -m");
	return NULL;
}

static char *parse(struct metric *metric, event_test *is_event, const void *context)
{
	struct translation t = { .metric = metric, .is_event = is_event, .context = context };
	const char *at = metric->expression;
	char *text, *error;
	size_t size;

	if (strlen(at) > MAX_EXPRESSION)
		return xasprintf("it is longer than %d characters", MAX_EXPRESSION);
	t.out = must_have(open_memstream(&text, &size));
	while (!t.error && *at)
		at += translate_token(&t, at);
	must_have(fclose(t.out) ? NULL : text);
	error = t.error ? xstrdup(t.error) : compile(metric, text);
	free(text);
	return error;
}

static void metric_free(struct metric *metric)
{
	if (metric->formula)
		MUPARSER(mupRelease)(metric->formula->parser);
	for (size_t i = 0; i < metric->nr_operands; i++)
		free(metric->operands[i]);
	free(metric->formula);
	free(metric->name);
	free(metric->expression);
}

struct metric *metrics_find(const struct metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->nr; i++)
		if (!strcasecmp(metrics->metric[i].name, name))
			return &metrics->metric[i];
	return NULL;
}

char *metrics_define(struct metrics *metrics, const char *name, const char *expression,
		     event_test *is_event, const void *context)
{
	struct metric metric = { .name = xstrdup(name), .expression = xstrdup(expression) };
	struct metric *old = metrics_find(metrics, name);
	char *error = parse(&metric, is_event, context);

	if (!error && !old) {
		*array_push(metrics->metric, metrics->nr) = metric;
	} else if (!error && old->nr_missing) {
		metric_free(old);
		*old = metric;
		old->is_alternative = true;
	} else {
		metric_free(&metric);
	}
	return error;
}

void metrics_take(struct metrics *metrics, struct metrics *more)
{
	for (size_t i = 0; i < more->nr; i++) {
		struct metric *metric = &more->metric[i], *old = metrics_find(metrics, metric->name);

		if (old && strcmp(old->expression, metric->expression) != 0)
			die("-m: two metrics are called %s; rename one", metric->name);
		if (!old && metrics->nr == RESULT_MAX_METRICS)
			die("-m: there are more than %d metrics; leave some for pfmon-report -m",
			    RESULT_MAX_METRICS);
		if (old)
			metric_free(metric);
		else
			*array_push(metrics->metric, metrics->nr) = *metric;
	}
	more->nr = 0;
	metrics_free(more);
}

void metrics_free(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->nr; i++)
		metric_free(&metrics->metric[i]);
	free(metrics->metric);
	memset(metrics, 0, sizeof(*metrics));
}

double metric_compute(const struct metric *metric, const double *operands)
{
	memcpy(metric->formula->variables, operands, metric->nr_operands * sizeof(*operands));
	return MUPARSER(mupEval)(metric->formula->parser);
}
