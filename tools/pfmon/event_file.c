// SPDX-License-Identifier: MIT
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event_file.h"
#include "lazy.h"
#include "text.h"
#include "textfile.h"
#include "util.h"

#define XML(function) LAZY(XML_LIBRARY, function)

struct reader {
	const char *path;
	FILE *list;
	xmlParserCtxtPtr parser;
	bool opened, closed;	/* the root element */
};

static void add_name(struct reader *reader, const char *name)
{
	fprintf(reader->list, "%s%s", ftell(reader->list) ? "," : "", name);
}

static bool is_named(const xmlChar *name, const char *wanted)
{
	return !strcasecmp((const char *)name, wanted);
}

/* Each attribute is five strings: name, prefix, namespace, value, and the value's end. */
static char *name_attribute(int nr, const xmlChar **attributes)
{
	for (; nr > 0; nr--, attributes += 5)
		if (is_named(attributes[0], "name"))
			return xstrndup((const char *)attributes[3], attributes[4] - attributes[3]);
	return xstrdup("");
}

static void start_element(void *data, const xmlChar *element, const xmlChar *prefix,
			  const xmlChar *uri, int nr_namespaces, const xmlChar **namespaces,
			  int nr_attributes, int nr_defaulted, const xmlChar **attributes)
{
	struct reader *reader = data;
	char *name;

	if (!reader->opened && !is_named(element, "ps_hwpc_eventlist"))
		die("%s: <%s> is not a PerfSuite event list, which starts with <ps_hwpc_eventlist>",
		    reader->path, element);
	reader->opened = true;
	if (!is_named(element, "ps_hwpc_event"))
		return;
	name = name_attribute(nr_attributes, attributes);
	if (!*text_trim(name))
		die("%s:%d: this <ps_hwpc_event> needs a name=\"...\"", reader->path,
		    reader->parser->input->line);
	add_name(reader, text_trim(name));
	free(name);
}

/*
 * Guides print these lists with the event tags left open, and PerfSuite reads
 * them. That alone is forgiven: past any other fault, events could be missed.
 */
static void parse_error(void *data, xmlErrorPtr error)
{
	struct reader *reader = data;

	if (error->code == XML_ERR_TAG_NAME_MISMATCH && error->str1 && error->str2 &&
	    !strcasecmp(error->str1, "ps_hwpc_event")) {
		reader->closed |= !strcasecmp(error->str2, "ps_hwpc_eventlist");
		return;
	}
	if (error->level == XML_ERR_WARNING ||
	    (error->code == XML_ERR_TAG_NOT_FINISHED && reader->closed))
		return;
	die("%s:%d: %s; mend the XML, or write one name on each line", reader->path, error->line,
	    text_trim(error->message));
}

/* With no handler for entities or a DTD, the parser has no way to load anything. */
static void read_xml(struct reader *reader, const char *text, bool converted)
{
	xmlParserCtxtPtr parser = must_have(XML(xmlCreateMemoryParserCtxt)(text, (int)strlen(text)));

	XML(xmlCtxtUseOptions)(parser, XML_PARSE_RECOVER | XML_PARSE_NONET |
				       (converted ? XML_PARSE_IGNORE_ENC : 0));
	*parser->sax = (xmlSAXHandler) {
		.initialized = XML_SAX2_MAGIC,
		.startElementNs = start_element,
		.serror = (xmlStructuredErrorFunc)parse_error,
	};
	parser->userData = reader;
	reader->parser = parser;
	XML(xmlParseDocument)(parser);
	XML(xmlFreeParserCtxt)(parser);
}

/* No name has any of these, which spreadsheets put around and between cells. */
#define SEPARATORS ",;\" \t"

static void read_lines(struct reader *reader, struct textfile *file)
{
	char *line, *cell;

	while ((line = textfile_line(file)))
		while ((cell = strsep(&line, SEPARATORS)))
			if (*cell)
				add_name(reader, cell);
}

char *event_file_read(const char *path)
{
	struct reader reader = { .path = path };
	struct textfile file;
	const char *start;
	char *list;
	size_t size;

	textfile_read(&file, path);
	reader.list = must_have(open_memstream(&list, &size));
	start = file.text + strspn(file.text, " \t\r\n");
	if (*start == '<')
		read_xml(&reader, start, file.converted);
	else
		read_lines(&reader, &file);
	fclose(reader.list);
	free(file.text);
	if (!size)
		die("%s names no event; write one on each line", path);
	return list;
}
