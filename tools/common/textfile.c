// SPDX-License-Identifier: MIT
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"
#include "textfile.h"
#include "util.h"

/* Windows's shells and editors write UTF-16, which its byte order mark declares. */
static char *from_utf16(char *bytes, size_t *size)
{
	size_t left = *size, room = 2 * left;
	char *text = xcalloc(room + 1, 1), *from = bytes, *to = text;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter != -1) {
		iconv(converter, &from, &left, &to, &room);
		iconv_close(converter);
	}
	if (left) {
		free(text);
		return bytes;
	}
	free(bytes);
	*size = to - text;
	return text;
}

void textfile_read(struct textfile *file, const char *path)
{
	char *text = xcalloc(TEXTFILE_MAX_BYTES + 2, 1);
	FILE *in = fopen(path, "re");
	size_t size = in ? fread(text, 1, TEXTFILE_MAX_BYTES + 1, in) : 0;
	bool wide = !memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2);

	if (!in || ferror(in))
		die("cannot read %s: %s", path, strerror(errno));
	fclose(in);
	if (size > TEXTFILE_MAX_BYTES)
		die("%s is larger than 1 MiB; is it the right file?", path);
	if (wide)
		text = from_utf16(text, &size);
	if (strlen(text) != size)
		die("%s is not a text file; save it as UTF-8", path);
	if (!strncmp(text, "\xef\xbb\xbf", 3))
		memmove(text, text + 3, size - 2);
	/* No-break spaces come along when text is copied from a web page. */
	for (char *at = text; (at = strstr(at, "\xc2\xa0"));)
		memset(at, ' ', 2);
	*file = (struct textfile) { .text = text, .converted = wide, .next = text };
}

char *textfile_line(struct textfile *file)
{
	while (*file->next) {
		char *line = text_cut_line(&file->next);

		file->line++;
		line[strcspn(line, "#")] = '\0';
		line = text_trim(line);
		if (*line)
			return line;
	}
	return NULL;
}
