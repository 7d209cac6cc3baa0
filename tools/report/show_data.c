// SPDX-License-Identifier: MIT
/* Merged counts for programs: CSV and JSON. */
#include <inttypes.h>
#include <math.h>

#include "result_json.h"
#include "show.h"
#include "text.h"

static void put_spread(const struct view *view, const struct spread *spread, double scale)
{
	if (!spread->nr)
		scale = NAN;
	text_csv_number(stdout, spread->min * scale);
	text_csv_number(stdout, spread_mean(spread) * scale);
	text_csv_number(stdout, spread->max * scale);
	text_csv_number(stdout, spread_imbalance(spread));
	if (view->name) {
		putchar(',');
		text_csv(stdout, view->name, ",");
	}
	putchar('\n');
}

static void put_view(const struct merge *merge, const struct view *view)
{
	const struct result *all = &merge->all;

	for (size_t i = 0; i < all->nr_events; i++) {
		const struct event_sum *sum = view_event(view, i);
		double scale = all->events[i].scale;

		text_csv(stdout, all->events[i].name, ",");
		if (sum->total.counted && scale == 1)
			printf(",%" PRIu64, sum->total.value);
		else
			text_csv_number(stdout,
					sum->total.counted ? (double)sum->total.value * scale : NAN);
		put_spread(view, &sum->spread, scale);
	}
	for (size_t i = 0; i < merge->metrics.nr; i++) {
		struct metric_value value = view_metric(view, all, &merge->metrics.metric[i]);

		text_csv(stdout, merge->metrics.metric[i].name, ",");
		text_csv_number(stdout, value.available ? value.value : NAN);
		put_spread(view, &view->metrics[i], 1);
	}
}

void show_csv(const struct merge *merge, enum view_kind by)
{
	if (by == NR_VIEW_KINDS)
		by = merge_has_only_regions(merge) ? VIEW_REGION : VIEW_RANK;
	printf("event,total,min,mean,max,imbalance%s\n", by == VIEW_REGION ? ",region" : "");
	if (by != VIEW_REGION)
		put_view(merge, &merge->views[by]);
	for (size_t i = 0; by == VIEW_REGION && i < merge->nr_regions; i++)
		put_view(merge, &merge->regions[i]);
	notes_print(merge, REPORT_CSV, "");
}

static json_t *with_spread(json_t *object, const struct spread *spread)
{
	json_object_update_new(object, json_pack("{so so so so so}",
		"min", json_real_if(spread->nr, spread->min),
		"mean", json_real_if(spread->nr, spread_mean(spread)),
		"max", json_real_if(spread->nr, spread->max),
		"imbalance", json_real_if(spread->nr, spread_imbalance(spread)),
		"largest", text_json(spread->largest)));
	return object;
}

static json_t *event_to_json(const struct view *view, const struct event *event,
			     const struct event_sum *sum)
{
	json_t *object = with_spread(count_to_json(event->name, &sum->total), &sum->spread);

	json_object_update_new(object, json_pack("{so so sf}", "source", text_json(event->source),
						 "unit", text_json(event->unit),
						 "scale", event->scale));
	if (view->name)
		json_object_set_new(object, "exclusive", count_to_json(NULL, &sum->exclusive));
	return object;
}

static json_t *member_to_json(const struct merge *merge, const struct member *member)
{
	json_t *events = json_array(), *metrics = json_array();

	for (size_t i = 0; i < merge->all.nr_events; i++)
		json_array_append_new(events, count_to_json(merge->all.events[i].name,
							    member_count(member, i)));
	for (size_t i = 0; i < merge->metrics.nr; i++) {
		const struct metric *metric = &merge->metrics.metric[i];
		struct metric_value value = member_metric(member, &merge->all, metric);

		json_array_append_new(metrics, metric_to_json(metric, &value));
	}
	return json_pack("{so so so}", "name", text_json(member->label), "events", events,
			 "metrics", metrics);
}

static json_t *view_to_json(const struct merge *merge, const struct view *view)
{
	json_t *events = json_array(), *metrics = json_array(), *members = json_array();

	for (size_t i = 0; i < merge->all.nr_events; i++)
		json_array_append_new(events, event_to_json(view, &merge->all.events[i],
							    view_event(view, i)));
	for (size_t i = 0; i < view->nr_metrics; i++) {
		const struct metric *metric = &merge->metrics.metric[i];
		struct metric_value value = view_metric(view, &merge->all, metric);

		json_array_append_new(metrics, with_spread(metric_to_json(metric, &value),
							   &view->metrics[i]));
	}
	for (size_t i = 0; view->max_kept == SIZE_MAX && i < view->nr_kept; i++)
		json_array_append_new(members, member_to_json(merge, &view->kept[i]));
	if (view->max_kept != SIZE_MAX) {
		json_decref(members);
		members = NULL;
	}
	return json_pack("{so* so* so so so so*}",
			 "name", view->name ? text_json(view->name) : NULL,
			 "calls", view->name ? json_integer_if(true, view->calls) : NULL,
			 "count", json_integer_if(true, view->nr_members),
			 "events", events, "metrics", metrics, "members", members);
}

void show_json(const struct merge *merge)
{
	json_t *document = notes_to_json(merge), *regions = json_array();

	for (enum view_kind kind = 0; kind < VIEW_REGION; kind++)
		if (merge->views[kind].nr_members)
			json_object_set_new(document, view_names[kind],
					    view_to_json(merge, &merge->views[kind]));
	for (size_t i = 0; i < merge->nr_regions; i++)
		json_array_append_new(regions, view_to_json(merge, &merge->regions[i]));
	json_object_set_new(document, "regions", regions);
	document_print(document, 2, stdout);
}
