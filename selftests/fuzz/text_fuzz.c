// SPDX-License-Identifier: MIT
/* A user's text: as a name in each of our formats, and as a source file. */
#include "../../tools/profile/source.c"
#include "fuzz.h"
#include "text.h"

static void check_printable(const char *text)
{
	char *printable = text_printable(text);
	json_t *valid = json_string(printable);

	assert(valid && text_width(printable) <= strlen(printable));
	for (const char *c = printable; *c; c++)
		assert((unsigned char)*c >= ' ');
	json_decref(valid);
	json_decref(text_json(text));
	free(printable);
}

/* As a shell reads it. glibc's wordexp() takes a leading '' for a word of its own. */
static void check_word(const char *text)
{
	char *word = text_command((char *[]){ (char *)text, NULL });
	bool quoted = false;

	for (const char *at = word; *at; at++) {
		if (*at == '\'')
			quoted = !quoted;
		else if (!quoted && *at == '\\')
			assert(*++at == *text++);
		else
			assert(*at == *text++ && (quoted || !strchr(" \t\n\"$`;&|<>()*?[]{}~#!", *at)));
	}
	assert(*word && !quoted && !*text);
	free(word);
}

static void check_field(const char *text)
{
	char *field, *at;
	size_t size;
	FILE *out = open_memstream(&field, &size);
	bool quoted;

	text_csv(out, text, ",");
	fclose(out);
	quoted = *field == '"';
	at = field + quoted;
	assert(*field != '#' && (!*at || !strchr("=+-@", *at)));
	assert(quoted || !strpbrk(field, ",\"\r\n"));
	at += *at == '\'' && *text != '\'';
	for (; *text; text++)
		assert(*at++ == *text && (*text != '"' || *at++ == '"'));
	assert(!strcmp(at, quoted ? "\"" : ""));
	free(field);
}

static void list_as_source(const struct input *input)
{
	struct table *table = table_new("l");
	struct source source;

	fuzz_write("source", input->at, input->size);
	source_read(&source, &(struct display){}, &(struct scope){ .file = "source" });
	for (size_t i = 0; i < source.nr_lines; i++)
		text_cell(table, source.lines[i], STYLE_PLAIN);
	table_print(table, stdout);
	source_free(&source);
}

bool fuzz_one(struct input *input)
{
	check_printable(input->at);
	check_word(input->at);
	check_field(input->at);
	list_as_source(input);
	return true;
}
