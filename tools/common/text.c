// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "text.h"
#include "util.h"

static struct number_text group_digits(const char *number)
{
	struct number_text result;
	char *to = result.text;

	if (*number == '-')
		*to++ = *number++;
	for (size_t left = strspn(number, "0123456789"); left--;) {
		*to++ = *number++;
		if (left && left % 3 == 0)
			*to++ = ',';
	}
	memcpy(to, number, strlen(number) + 1);
	return result;
}

struct number_text grouped(uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	return group_digits(digits);
}

static int decimals_for(double value, int significant)
{
	double size = __builtin_fabs(value);
	int decimals = significant - 1;

	if (size == 0)
		return 0;
	for (; size >= 10 && decimals > 0; size /= 10)
		decimals--;
	for (; size < 1 && decimals < 24; size *= 10)
		decimals++;
	return decimals;
}

struct number_text readable(double value)
{
	double size = __builtin_fabs(value);
	char digits[32];

	if (size >= 1e20 || (size != 0 && size < 1e-6))
		snprintf(digits, sizeof(digits), "%.3e", value);
	else
		snprintf(digits, sizeof(digits), "%.*f", decimals_for(value, 4), value);
	return group_digits(digits);
}

struct number_text plain(double value)
{
	struct number_text result;
	char *end = result.text;

	if (__builtin_fabs(value) >= 1e40) {
		snprintf(end, sizeof(result.text), "%.9e", value);
		return result;
	}
	end += snprintf(end, sizeof(result.text), "%.*f", decimals_for(value, 12), value);
	if (strchr(result.text, '.')) {
		while (end[-1] == '0')
			end--;
		end[end[-1] == '.' ? -1 : 0] = '\0';
	}
	return result;
}

/* Returns the length of the character at @text, or 0 if it is not UTF-8. */
static size_t decode(const char *text, wchar_t *character, int *width)
{
	static locale_t utf8;
	mbstate_t state = {};
	locale_t previous;
	size_t length;

	*character = (unsigned char)*text;
	*width = 1;
	if (*character < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	length = mbrtowc(character, text, strnlen(text, 4), &state);
	*width = wcwidth(*character);
	uselocale(previous);
	return length > 4 || *character > 0x10ffff ? 0 : length;
}

static char *escape(const char *text, bool controls)
{
	char *copy = xcalloc(strlen(text) + 1, 4), *to = copy;

	while (*text) {
		wchar_t c;
		int width;
		size_t length = decode(text, &c, &width);

		if (!length || (controls && (c < ' ' || (c >= 0x7f && c < 0xa0)))) {
			to += snprintf(to, 5, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		to = mempcpy(to, text, length);
		text += length;
	}
	return copy;
}

char *text_printable(const char *text)
{
	return escape(text, true);
}

size_t text_width(const char *text)
{
	size_t total = 0;

	while (*text) {
		wchar_t c;
		int width;
		size_t length = decode(text, &c, &width);

		text += length ? length : 1;
		total += width < 0 ? 1 : width;
	}
	return total;
}

char *text_trim(char *text)
{
	char *end;

	while (isspace((unsigned char)*text))
		text++;
	end = text + strlen(text);
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return text;
}

char *text_cut_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}

json_t *text_json(const char *text)
{
	json_t *string;
	char *valid;

	if (!text)
		return json_null();
	string = json_string(text);
	if (string)
		return string;
	valid = escape(text, false);
	string = json_string(valid);
	free(valid);
	return must_have(string);
}

void text_csv(FILE *out, const char *text, const char *separator)
{
	bool formula = *text && strchr("=+-@\t\r", *text);
	bool quoted = strstr(text, separator) || strpbrk(text, "\"\r\n") || *text == '#';

	if (quoted)
		fputc('"', out);
	if (formula)
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
}

void text_csv_number(FILE *out, double value)
{
	fprintf(out, ",%s", __builtin_isfinite(value) ? plain(value).text : "");
}

static bool needs_quotes(const char *word)
{
	for (const char *c = word; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("%+,-./:=@_", *c))
			return true;
	return !*word;
}

char *text_command(char *const *argv)
{
	char *line;
	size_t size;
	FILE *out = must_have(open_memstream(&line, &size));

	for (char *const *word = argv; word && *word; word++) {
		const char *quote = needs_quotes(*word) ? "'" : "";

		fprintf(out, "%s%s", word == argv ? "" : " ", quote);
		for (const char *c = *word; *c; c++)
			if (*c == '\'')
				fputs("'\\''", out);
			else
				fputc(*c, out);
		fputs(quote, out);
	}
	return must_have(fclose(out) ? NULL : line);
}

char *text_path_word(const char *path)
{
	char *safe = xasprintf("%s%s", *path == '-' ? "./" : "", path);
	char *word = text_command((char *[]){ safe, NULL });

	free(safe);
	return word;
}
