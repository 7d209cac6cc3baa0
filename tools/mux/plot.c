// SPDX-License-Identifier: MIT
/* Error against cost, on logarithmic axes, as SVG. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"
#include "util.h"

#define LEFT		70
#define RIGHT		590
#define TOP		20
#define BOTTOM		400
#define WIDTH		960
#define LINE_HEIGHT	18
/* A logarithmic axis has no zero; less than this many percent is drawn here. */
#define LEAST		1e-4

/* Whole powers of ten. */
struct axis {
	int low, high;
	double from, to;
};

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const char *const colours[] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
};

static double power_of(double percent)
{
	return log10(fmax(percent, LEAST));
}

static void stretch(struct axis *axis, double percent)
{
	axis->low = (int)fmin(axis->low, floor(power_of(percent)));
	axis->high = (int)fmax(axis->high, floor(power_of(percent)) + 1);
}

static double position(const struct axis *axis, double power)
{
	return axis->from + (axis->to - axis->from) * (power - axis->low) / (axis->high - axis->low);
}

static void put_text(const char *text)
{
	char *printable = text_printable(text);

	for (const char *c = printable; *c; c++)
		if (strchr("<>&", *c))
			printf("&#%d;", *c);
		else
			putchar(*c);
	free(printable);
}

static void draw_axes(const struct axis *x, const struct axis *y)
{
	for (int power = x->low; power <= x->high; power++) {
		double at = position(x, power);

		printf("<path d='M%.1f %dV%d' stroke='#ccc'/>", at, TOP, BOTTOM);
		printf("<text x='%.1f' y='%d' text-anchor='middle'>%g%%</text>\n",
		       at, BOTTOM + LINE_HEIGHT, pow(10, power));
	}
	for (int power = y->low; power <= y->high; power++) {
		double at = position(y, power);

		printf("<path d='M%d %.1fH%d' stroke='#ccc'/>", LEFT, at, RIGHT);
		printf("<text x='%d' y='%.1f' text-anchor='end'>%g%%</text>\n",
		       LEFT - 6, at + 4, pow(10, power));
	}
	printf("<text x='%d' y='%d' text-anchor='middle'>cost</text>\n",
	       (LEFT + RIGHT) / 2, BOTTOM + 2 * LINE_HEIGHT);
	printf("<text transform='translate(14 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
	       (TOP + BOTTOM) / 2, "mean error");
}

/* The strings are shared, so that two events of one name stay apart. */
static bool same_series(const struct row *a, const struct row *b)
{
	return a->policy == b->policy && a->estimator == b->estimator &&
	       a->counters == b->counters && a->event == b->event;
}

static void draw_key(const struct row *row, size_t series)
{
	printf("<text x='%d' y='%zu'>", RIGHT + 24, TOP + (series + 1) * LINE_HEIGHT);
	put_text(row->policy);
	printf(", %s, sets of %u%s", row->estimator, row->counters, row->event ? ": " : "");
	put_text(row->event ?: "");
	puts("</text>");
}

static void draw_point(const struct row *row, const struct row *previous, const struct axis *x,
		       const struct axis *y, const char *colour)
{
	double across = position(x, power_of(row->cost));
	double up = position(y, power_of(row->score.error));

	if (previous)
		printf("<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'/>",
		       position(x, power_of(previous->cost)),
		       position(y, power_of(previous->score.error)), across, up, colour);
	printf("<circle cx='%.1f' cy='%.1f' r='4'><title>%s: error %.2f%%, cost %.2f%%</title>",
	       across, up, duration_text(row->slice_ns).text, row->score.error, row->cost);
	puts("</circle>");
}

void print_svg(const struct row *rows, size_t nr_rows)
{
	struct axis x = { 99, -99, LEFT, RIGHT }, y = { 99, -99, BOTTOM, TOP };
	size_t nr_series = 0;

	for (size_t i = 0; i < nr_rows; i++) {
		stretch(&x, rows[i].cost);
		stretch(&y, rows[i].score.error);
		nr_series += !i || !same_series(&rows[i], &rows[i - 1]);
	}
	printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' %s>\n", WIDTH,
	       fmax(BOTTOM, (double)nr_series * LINE_HEIGHT) + 3 * LINE_HEIGHT,
	       "font-family='sans-serif' font-size='13'");
	puts("<rect width='100%' height='100%' fill='white'/>");
	draw_axes(&x, &y);
	for (size_t i = 0, series = 0; i < nr_rows; series++) {
		const char *colour = colours[series % ARRAY_SIZE(colours)];
		const struct row *first = &rows[i], *previous = NULL;

		printf("<g fill='%s'>\n", colour);
		draw_key(first, series);
		for (; i < nr_rows && same_series(first, &rows[i]); i++) {
			if (isnan(rows[i].score.error))
				continue;
			draw_point(&rows[i], previous, &x, &y, colour);
			previous = &rows[i];
		}
		puts("</g>");
	}
	puts("</svg>");
}
