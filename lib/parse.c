// SPDX-License-Identifier: MIT
/* The event string: names, commas, {groups} and explicit sets. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "monitor.h"

/* strcspn() would make such a table for each name. */
enum { BLANK = 1, COMMA = 2, SLASH = 4, MARK = 8, END = 16 };

static const unsigned char kinds[256] = {
	[' '] = BLANK, ['\t'] = BLANK, ['\r'] = BLANK, ['\n'] = BLANK, [','] = COMMA, ['/'] = SLASH,
	['{'] = MARK, ['}'] = MARK, [';'] = MARK, ['\0'] = END,
};

static bool is(char character, unsigned int kind)
{
	return kinds[(unsigned char)character] & kind;
}

static const char *find(const char *at, unsigned int kind)
{
	while (!is(*at, kind | END))
		at++;
	return at;
}

struct parser {
	struct pfmon *mon;
	const char *text;
	char *next_name;		/* free room, behind the events */
	size_t group;
	bool in_braces;
	const char *shared;		/* the ":u" of "{a,b}:u" */
	size_t shared_length;
};

/* Commas between a name's two slashes belong to it. */
static size_t name_length(const char *text)
{
	const char *at = find(text, MARK | COMMA | SLASH);

	while (*at == '/') {
		at = find(at + 1, MARK | SLASH);
		if (*at == '/')
			at = find(at + 1, MARK | COMMA | SLASH);
	}
	return (size_t)(at - text);
}

static int add_event(struct parser *parser, const char *name, size_t length)
{
	struct pfmon *mon = parser->mon;
	struct pfm_event *event;
	char *full_name;

	if (mon->event_count == PFM_MAX_EVENTS)
		return pfm_fail(E2BIG, "there are more than %d events; count them in several runs",
				PFM_MAX_EVENTS);
	while (is(name[length - 1], BLANK))
		length--;
	event = &mon->events[mon->event_count];
	memset(event, 0, offsetof(struct pfm_event, code));
	event->info.name = parser->next_name;
	event->index = mon->event_count++;
	event->group = parser->group;
	full_name = parser->next_name;
	memcpy(full_name, name, length);
	if (parser->shared_length)
		memcpy(full_name + length, parser->shared, parser->shared_length);
	full_name[length + parser->shared_length] = '\0';
	if (pfm_name_resolve(&event->code, full_name))
		return -1;
	full_name[length] = '\0';
	parser->next_name += length + 1;

	pfm_code_describe(&event->code, &event->info);
	parser->group += !parser->in_braces && !mon->explicit_sets;
	return 0;
}

static int fail_syntax(const struct parser *parser, const char *fault)
{
	return pfm_fail(EINVAL, "the events '%.200s' have %s; write them like a,{b,c},d",
			parser->text, fault);
}

static int open_braces(struct parser *parser, const char *at)
{
	const char *end = find(at + 1, MARK);

	if (*end != '}')
		return fail_syntax(parser, *end == '{' ? "nested braces" : "an unclosed brace");
	parser->in_braces = true;
	parser->shared = end + 1;
	parser->shared_length = end[1] == ':' ? (size_t)(find(end + 1, MARK | COMMA | BLANK) - end - 1) : 0;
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
		} else if (!is(*at, COMMA | BLANK)) {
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
	const char *at = text;
	size_t most = 1;

	/* Events point into themselves, so their array cannot grow. */
	for (; *(at = find(at, MARK | COMMA)); at++) {
		most++;
		mon->explicit_sets |= *at == ';';
	}
	most = MIN(most, PFM_MAX_EVENTS);
	mon->events = malloc(most * sizeof(*mon->events) + (size_t)(at - text) + 1);
	if (!mon->events)
		return pfm_fail_memory();
	parser.next_name = (char *)(mon->events + most);
	return parse(&parser);
}
