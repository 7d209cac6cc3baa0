// SPDX-License-Identifier: MIT
/* The PMUs and events that the kernel describes in sysfs, and the pmu/terms/ spelling. */
#include <errno.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "../util.h"
#include "names.h"

/* Arm's common events, whose presence the hardware reports and sysfs repeats. */
#define ARM_COMMON_EVENTS 64
#define ARM_EVENT_MASK 0xffff
#define ARM_SOFTWARE_INCREMENT 0

static struct pfm_core core = { .name = "core", .type = PERF_TYPE_RAW };

static bool pmu_has(const char *pmu, const char *file)
{
	char text[8];

	return !pfm_file_read(text, sizeof(text), PFM_SYSFS "/%s/%s", pmu, file);
}

bool pfm_pmu_is_core(const char *pmu)
{
	return !strcmp(pmu, "cpu") || pmu_has(pmu, "cpus");
}

bool pfm_pmu_is_host_wide(const char *pmu)
{
	return pmu_has(pmu, "cpumask") && !pfm_pmu_is_core(pmu);
}

static void consider_core(const char *pmu)
{
	long type;

	if (!pfm_pmu_is_core(pmu) || pfm_file_number(&type, PFM_SYSFS "/%s/type", pmu))
		return;
	if (!core.kinds++ || type == PERF_TYPE_RAW) {
		snprintf(core.name, sizeof(core.name), "%.63s", pmu);
		core.type = (uint32_t)type;
	}
}

static void find_core(void)
{
	struct pfm_listing pmus;

	/* A server has hundreds of PMUs: try the usual name before looking at each. */
	consider_core("cpu");
	if (core.kinds)
		return;
	pmus = pfm_listing_open(PFM_SYSFS);
	for (int i = 0; i < pmus.count; i++)
		consider_core(pmus.entries[i]->d_name);
	pfm_listing_close(&pmus);
}

const struct pfm_core *pfm_core_pmu(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static bool searched;

	if (!__atomic_load_n(&searched, __ATOMIC_ACQUIRE) && !pfm_expect_descriptor()) {
		pthread_once(&once, find_core);
		__atomic_store_n(&searched, true, __ATOMIC_RELEASE);
	}
	return &core;
}

/* The length of the name without its instance number. */
static size_t stem_length(const char *pmu)
{
	const char *suffix = strrchr(pmu, '_');

	if (suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")])
		return (size_t)(suffix - pmu);
	return strlen(pmu);
}

bool pfm_pmu_matches(const char *pmu, const char *pattern)
{
	static const char prefix[] = "uncore_";
	size_t length = strlen(pattern);

	if (!strncmp(pmu, prefix, strlen(prefix)) &&
	    strncasecmp(pattern, prefix, strlen(prefix)) != 0)
		pmu += strlen(prefix);
	return !strcasecmp(pmu, pattern) ||
	       (stem_length(pmu) == length && !strncasecmp(pmu, pattern, length));
}

/* Reads @directory/@name, whatever the letter case of @name. */
static int read_entry(char *text, size_t size, const char *pmu, const char *directory,
		      const char *name, const char *suffix)
{
	struct pfm_listing listing;
	int result = -1;

	if (!pfm_file_read(text, size, PFM_SYSFS "/%s/%s/%s%s", pmu, directory, name, suffix))
		return 0;
	listing = pfm_listing_open(PFM_SYSFS "/%s/%s", pmu, directory);
	name = pfm_listing_find(&listing, name);
	if (name)
		result = pfm_file_read(text, size, PFM_SYSFS "/%s/%s/%s%s", pmu, directory, name,
				       suffix);
	pfm_listing_close(&listing);
	return result;
}

static const char * const words[] = { "config", "config1", "config2" };

#define NO_WORD ARRAY_SIZE(words)

static size_t word_named(const char *name, size_t length)
{
	size_t word = 0;

	while (word < NO_WORD &&
	       (strlen(words[word]) != length || strncasecmp(name, words[word], length) != 0))
		word++;
	return word;
}

/* A format reads like "config:0-7,32-35": the word, then the value's bits from the lowest. */
static int apply_format(struct pfm_code *code, const char *format, const char *term, uint64_t value)
{
	char *at = strchr(format, ':');
	size_t word = at ? word_named(format, (size_t)(at - format)) : NO_WORD;

	if (word == NO_WORD)
		return pfm_fail(EOPNOTSUPP, "the term '%s' is not supported; leave it out", term);
	while (*at) {
		unsigned long first = strtoul(at + 1, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
			code->config[word] = (code->config[word] & ~(1ULL << bit)) |
					     (value & 1) << bit;
	}
	if (value)
		return pfm_fail(ERANGE, "the value of '%s' is too large for its bits, %s", term,
				format);
	return 0;
}

static int apply_term(struct pfm_code *code, const char *pmu, const char *term, const char *text)
{
	size_t word = word_named(term, strlen(term));
	char format[128], *end;
	uint64_t value;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) != 0 ? 10 : 16);
	if (errno || end == text || *end || strchr(text, '-'))
		return pfm_fail(EINVAL, "the term '%s' needs a number, not '%s'", term, text);
	if (word != NO_WORD) {
		code->config[word] = value;
		return 0;
	}
	if (read_entry(format, sizeof(format), pmu, "format", term, ""))
		return pfm_fail(ENOENT, "the PMU %s has no event or term '%s'; see %s/%s/{events,format}",
				pmu, term, PFM_SYSFS, pmu);
	return apply_format(code, format, term, value);
}

static void read_unit(struct pfm_code *code, const char *pmu, const char *alias)
{
	char text[64];
	locale_t plain;
	double scale;

	read_entry(code->unit, sizeof(code->unit), pmu, "events", alias, ".unit");
	if (read_entry(text, sizeof(text), pmu, "events", alias, ".scale"))
		return;
	/* The caller's locale may have a decimal comma. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	scale = strtod_l(text, NULL, plain);
	freelocale(plain);
	/* Without a usable scale, the count is of occurrences. */
	if (scale > 0 && __builtin_isfinite(scale))
		code->scale = scale;
	else
		code->unit[0] = '\0';
}

/* As a lookup.  A term that the alias leaves open, "core=?", must be among @written. */
static int apply_alias(struct pfm_code *code, const char *pmu, const char *alias,
		       const char *written)
{
	char terms[PFM_NAME_MAX], *rest = terms, *value;

	if (strchr(alias, '.') || read_entry(terms, sizeof(terms), pmu, "events", alias, ""))
		return 0;
	while ((value = strsep(&rest, ","))) {
		const char *term = strsep(&value, "=");

		if (value && *value == '?' && strcasestr(written, term))
			continue;
		if (apply_term(code, pmu, term, value ?: "1"))
			return -1;
	}
	if (strcmp(pmu, pfm_core_pmu()->name) != 0)
		read_unit(code, pmu, alias);
	return 1;
}

static int apply_terms(struct pfm_code *code, const char *pmu, const char *written)
{
	char terms[PFM_NAME_MAX], *rest = terms, *value;

	snprintf(terms, sizeof(terms), "%s", written);
	while ((value = strsep(&rest, ","))) {
		const char *term = strsep(&value, "=");
		int found = value || !*term ? !*term : apply_alias(code, pmu, term, written);

		if (found < 0 || (!found && apply_term(code, pmu, term, value ?: "1")))
			return -1;
	}
	return 0;
}

#ifdef __aarch64__
static uint64_t arm_common_events = 1ULL << ARM_SOFTWARE_INCREMENT;

static void find_arm_common_events(void)
{
	struct pfm_listing aliases = pfm_listing_open(PFM_SYSFS "/%s/events", core.name);

	for (int i = 0; i < aliases.count; i++) {
		unsigned long event;
		char text[32];

		if (pfm_file_read(text, sizeof(text), PFM_SYSFS "/%s/events/%s", core.name,
				  aliases.entries[i]->d_name))
			continue;
		event = strtoul(text + strcspn(text, "0"), NULL, 16);
		if (event < ARM_COMMON_EVENTS)
			arm_common_events |= 1ULL << event;
	}
	pfm_listing_close(&aliases);
}

static bool core_lacks(uint64_t config)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t event = config & ARM_EVENT_MASK;

	if (event >= ARM_COMMON_EVENTS)
		return false;
	pthread_once(&once, find_arm_common_events);
	return !(arm_common_events >> event & 1);
}
#else
static bool core_lacks(uint64_t config)
{
	return false;
}
#endif

static void complete_from(struct pfm_code *code, const char *pmu)
{
	snprintf(code->pmu, sizeof(code->pmu), "%.63s", pmu);
	code->core = pfm_pmu_is_core(pmu);
	code->host_wide = pfm_pmu_is_host_wide(pmu);
	if (code->core && pfm_core_pmu()->kinds > 1)
		code->perf_only = "it belongs to one kind of core";
}

static void complete_core(struct pfm_code *code)
{
	strcpy(code->pmu, core.name);
	code->core = true;
	code->absent = core.kinds && core_lacks(code->config[0]);
}

void pfm_sysfs_complete(struct pfm_code *code)
{
	struct pfm_listing pmus;
	long type;

	if (pfm_core_pmu()->type == code->type || code->type == PERF_TYPE_RAW) {
		complete_core(code);
		return;
	}
	pmus = pfm_listing_open(PFM_SYSFS);
	for (int i = 0; i < pmus.count; i++)
		if (!pfm_file_number(&type, PFM_SYSFS "/%s/type", pmus.entries[i]->d_name) &&
		    type == code->type)
			complete_from(code, pmus.entries[i]->d_name);
	pfm_listing_close(&pmus);
}

bool pfm_sysfs_core_alias(struct pfm_code *code, const char *alias)
{
	struct pfm_code found = {};

	if (!pfm_core_pmu()->kinds || apply_alias(&found, core.name, alias, "") != 1)
		return false;
	code->type = core.type;
	memcpy(code->config, found.config, sizeof(code->config));
	snprintf(code->canonical, PFM_NAME_MAX, "%s/%s/", core.name, alias);
	return true;
}

/* With @every_instance the event is summed over the PMU's like-named siblings. */
static int encode(struct pfm_code *code, const char *pmu, const char *terms, bool every_instance)
{
	long type;

	if (pfm_file_number(&type, PFM_SYSFS "/%s/type", pmu))
		return pfm_fail(errno, "cannot read the type of the PMU %s: %m", pmu);
	if (apply_terms(code, pmu, terms))
		return -1;
	code->type = (uint32_t)type;
	complete_from(code, pmu);
	if (code->type == PERF_TYPE_SOFTWARE || code->type == PERF_TYPE_TRACEPOINT)
		pfm_generic_complete(code);
	else if (!strcmp(pmu, pfm_core_pmu()->name))
		complete_core(code);
	if (every_instance && code->host_wide)
		code->pmu[stem_length(code->pmu)] = '\0';
	snprintf(code->canonical, PFM_NAME_MAX, "%s/%.440s/", code->pmu, terms);
	return 1;
}

static int lookup_terms(struct pfm_code *code, const struct pfm_listing *pmus, const char *name)
{
	char copy[PFM_NAME_MAX], *rest = copy;
	const char *pattern, *terms, *pmu;

	snprintf(copy, sizeof(copy), "%s", name);
	pattern = strsep(&rest, "/");
	terms = strsep(&rest, "/");
	if (!rest || *rest)
		return pfm_fail(EINVAL, "'%s' is malformed; write PMU/TERM=VALUE,.../ and then only u, k or p",
				name);
	pmu = pfm_listing_find(pmus, pattern);
	if (pmu)
		return encode(code, pmu, terms, false);
	for (int i = 0; i < pmus->count; i++)
		if (pfm_pmu_matches(pmus->entries[i]->d_name, pattern))
			return encode(code, pmus->entries[i]->d_name, terms, true);
	if (pfm_core_pmu()->kinds && (!strcasecmp(pattern, "cpu") || !strcasecmp(pattern, "pmu")))
		return encode(code, core.name, terms, false);
	return pfm_fail(ENOENT, "this machine has no PMU named '%s'; 'pfmon -I' lists those it has",
			pattern);
}

static bool has_alias(const char *pmu, const char *name)
{
	char terms[8];

	return !read_entry(terms, sizeof(terms), pmu, "events", name, "");
}

static int lookup_alias(struct pfm_code *code, const struct pfm_listing *pmus, const char *name)
{
	const char *owner = NULL;

	if (pfm_core_pmu()->kinds && has_alias(core.name, name))
		return encode(code, core.name, name, false);
	for (int i = 0; i < pmus->count; i++) {
		const char *pmu = pmus->entries[i]->d_name;

		if (!has_alias(pmu, name))
			continue;
		if (owner && (stem_length(owner) != stem_length(pmu) ||
			      strncmp(owner, pmu, stem_length(pmu)) != 0))
			return pfm_fail(ENOTUNIQ, "several PMUs have '%s'; write %s/%s/ or %s/%s/",
					name, owner, name, pmu, name);
		owner = owner ?: pmu;
	}
	return owner ? encode(code, owner, name, true) : 0;
}

int pfm_sysfs_lookup(struct pfm_code *code, const char *name)
{
	bool has_terms = strchr(name, '/');
	struct pfm_listing pmus;
	int found;

	if (!has_terms && strpbrk(name, ":."))
		return 0;
	pmus = pfm_listing_open(PFM_SYSFS);
	found = has_terms ? lookup_terms(code, &pmus, name) : lookup_alias(code, &pmus, name);
	pfm_listing_close(&pmus);
	return found;
}

int pfm_sysfs_each(pfm_name_visit *visit, void *data)
{
	struct pfm_listing pmus = pfm_listing_open(PFM_SYSFS);
	int result = 0;

	for (int i = 0; !result && i < pmus.count; i++) {
		const char *pmu = pmus.entries[i]->d_name;
		struct pfm_listing aliases = pfm_listing_open(PFM_SYSFS "/%s/events", pmu);

		for (int j = 0; !result && j < aliases.count; j++) {
			char name[PFM_NAME_MAX];

			snprintf(name, sizeof(name), "%.63s/%s/", pmu, aliases.entries[j]->d_name);
			if (!strchr(aliases.entries[j]->d_name, '.'))
				result = visit(name, data);
		}
		pfm_listing_close(&aliases);
	}
	pfm_listing_close(&pmus);
	return result;
}
