// SPDX-License-Identifier: MIT
/* The event string: names, commas, {groups} and explicit sets. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "monitor.h"

#define BLANKS " \t\r\n"

struct parser {
	struct pfmon *mon;
	const char *text;
	char *next_name;		/* free room in mon->names */
	size_t group;
	bool in_braces;
	const char *shared;		/* the ":u" of "{a,b}:u" */
	size_t shared_length;
};

/* Commas between a name's two slashes belong to it. */
static size_t name_length(const char *text)
{
	size_t length = strcspn(text, "{};,/");

	while (text[length] == '/') {
		length += 1 + strcspn(text + length + 1, "{};/");
		if (text[length] == '/')
			length += 1 + strcspn(text + length + 1, "{};,/");
	}
	return length;
}

static int add_event(struct parser *parser, const char *name, size_t length)
{
	struct pfmon *mon = parser->mon;
	struct pfm_event *event;
	char *full_name;
	int result;

	if (mon->event_count == PFM_MAX_EVENTS)
		return pfm_fail(E2BIG, "there are more than %d events; count them in several runs",
				PFM_MAX_EVENTS);
	while (strchr(BLANKS, name[length - 1]))
		length--;
	event = &mon->events[mon->event_count];
	*event = (struct pfm_event){
		.info.name = parser->next_name, .index = mon->event_count++, .group = parser->group,
	};
	full_name = parser->next_name;
	memcpy(mempcpy(full_name, name, length), parser->shared, parser->shared_length);
	full_name[length + parser->shared_length] = '\0';
	result = pfm_name_resolve(&event->code, full_name);
	full_name[length] = '\0';
	parser->next_name += length + 1;

	pfm_code_describe(&event->code, &event->info);
	parser->group += !parser->in_braces && !mon->explicit_sets;
	return result;
}

static int fail_syntax(const struct parser *parser, const char *fault)
{
	return pfm_fail(EINVAL, "the events '%.200s' have %s; write them like a,{b,c},d",
			parser->text, fault);
}

static int open_braces(struct parser *parser, const char *at)
{
	const char *end = at + 1 + strcspn(at + 1, "{};");

	if (*end != '}')
		return fail_syntax(parser, *end == '{' ? "nested braces" : "an unclosed brace");
	parser->in_braces = true;
	parser->shared = end + 1;
	parser->shared_length = end[1] == ':' ? strcspn(end + 1, ",;{}" BLANKS) : 0;
	return 0;
}

static int parse(struct parser *parser)
{
	for (const char *at = parser->text; *at;) {
		size_t length = 1;

		if (*at == '{') {
			if (open_braces(parser, at))
				return -1;
		} else if (*at == '}') {
			if (!parser->in_braces)
				return fail_syntax(parser, "an unopened brace");
			length += parser->shared_length;
			parser->shared_length = 0;
			parser->in_braces = false;
			parser->group += !parser->mon->explicit_sets;
		} else if (*at == ';') {
			parser->group++;
		} else if (!strchr("," BLANKS, *at)) {
			length = name_length(at);
			if (add_event(parser, at, length))
				return -1;
		}
		at += length;
	}
	if (!parser->mon->event_count)
		return pfm_fail(EINVAL, "no event is named; name some, like instructions,cycles");
	return 0;
}

int pfm_events_parse(struct pfmon *mon, const char *text)
{
	struct parser parser = { .mon = mon, .text = text, .shared = "" };
	size_t most = 1;

	/* Events point into themselves, so their array cannot grow. */
	for (const char *at = text; (at = strpbrk(at, ",;{}")); at++)
		most++;
	mon->events = malloc(MIN(most, PFM_MAX_EVENTS) * sizeof(*mon->events));
	mon->names = malloc(strlen(text) + 1);
	if (!mon->events || !mon->names)
		return pfm_fail_memory();
	mon->explicit_sets = strchr(text, ';');
	parser.next_name = mon->names;
	return parse(&parser);
}
