// SPDX-License-Identifier: MIT
#include "policies.h"

#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "table.h"
#include "text.h"

/* From headers.S: a policy is compiled against just what this program was. */
extern const char policy_header[], uapi_header[];

/* The kernel has no floating point, so a policy that uses it must fail here too. */
#if defined(__x86_64__) || defined(__aarch64__)
#define NO_FLOATS "-mgeneral-regs-only"
#else
#define NO_FLOATS ""
#endif

static const struct pfm_policy **loaded;
static size_t nr_loaded;

static void write_header(const char *directory, const char *name, const char *text)
{
	char *path = xasprintf("%s/%s", directory, name);
	FILE *file = fopen(path, "we");

	if (!file || fputs(text, file) < 0 || fclose(file))
		die("cannot write %s: %s; set TMPDIR", path, strerror(errno));
	free(path);
}

static char *make_workshop(void)
{
	char *directory = xasprintf("%s/pfmon-mux-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	char *uapi;

	if (!mkdtemp(directory))
		die("cannot make %s: %s; set TMPDIR", directory, strerror(errno));
	uapi = xasprintf("%s/linux", directory);
	if (mkdir(uapi, 0700))
		die("cannot make %s: %s; set TMPDIR", uapi, strerror(errno));
	write_header(directory, "perfmon_policy.h", policy_header);
	write_header(uapi, "perfmon.h", uapi_header);
	free(uapi);
	return directory;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

/* Through the shell, since CC may hold arguments; the names reach it as parameters. */
static bool compile(const char *source, const char *directory)
{
	static const char script[] =
		"exec ${CC:-cc} -std=gnu11 -O2 -g -Wall -shared -fPIC -nostdlib " NO_FLOATS
		" -I\"$2\" -o \"$2/policy.so\" -x c \"$1\" >&2";
	char *file = xasprintf("%s%s", strchr("-@", *source) ? "./" : "", source);
	const char *const argv[] = { "sh", "-c", script, "sh", file, directory, NULL };
	int status = -1;
	pid_t pid;

	if (!posix_spawn(&pid, "/bin/sh", NULL, NULL, (char **)argv, environ))
		waitpid(pid, &status, 0);
	free(file);
	return !status;
}

const struct pfm_policy *policy_load(const char *path)
{
	const struct pfm_policy *policy, *const *symbol;
	char *directory, *object;
	void *library = NULL;
	bool compiled;

	if (access(path, R_OK))
		die("cannot read %s: %s", path, strerror(errno));
	directory = make_workshop();
	/* dlopen() knows a library by its path, and this one is new each time. */
	object = xasprintf("%s/policy.so", directory);
	compiled = compile(path, directory);
	if (compiled)
		library = dlopen(object, RTLD_NOW);
	nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	free(directory);
	free(object);

	if (!compiled)
		die("cannot compile %s: mend what the compiler says above, or name another in CC",
		    path);
	if (!library)
		die("cannot load the policy of %s: %s", path, dlerror());
	symbol = dlsym(library, "pfm_policy_of_file");
	if (!symbol)
		die("%s has no policy: end it with PFM_POLICY(id, .name = \"NAME\", .next = FUNCTION);",
		    path);
	policy = *symbol;
	if (!pfm_policy_valid(policy))
		die("the module would refuse the policy of %s: it needs .next, a .name of up to %d letters, digits, - and _, and states of at most %d bytes",
		    path, PFM_POLICY_NAME_LEN - 1, PFM_POLICY_MAX_STATE);
	loaded = array_grow(loaded, nr_loaded, sizeof(const struct pfm_policy *));
	loaded[nr_loaded++] = policy;
	return policy;
}

/* NULL after the last. */
static const struct pfm_policy *policy_at(size_t index)
{
	return index < nr_loaded ? loaded[index] : pfm_built_in_policies[index - nr_loaded];
}

const struct pfm_policy *policy_find(const char *name)
{
	for (size_t i = 0; policy_at(i); i++)
		if (!strcasecmp(policy_at(i)->name, name))
			return policy_at(i);
	die("there is no policy '%s': --list shows them, and --policy-file adds yours", name);
}

void policy_list(void)
{
	struct table *table = table_new("lrrrl");

	table_heading(table, "policy", "parameter", "default", "at most", "meaning");
	for (size_t i = 0; policy_at(i); i++) {
		const struct pfm_param *params = policy_at(i)->params;

		table_cell(table, STYLE_STRONG, "%s", policy_at(i)->name);
		if (!params[0].name)
			table_end_row(table);
		for (int j = 0; j < PFM_POLICY_PARAMS && params[j].name; j++) {
			if (j)
				table_cell(table, STYLE_PLAIN, "%s", "");
			table_cell(table, STYLE_PLAIN, "%d", j + 1);
			table_cell(table, STYLE_PLAIN, "%s", grouped(params[j].preset).text);
			table_cell(table, STYLE_PLAIN, "%s", params[j].limit < PFM_MAX_SLICE_NS ?
				   grouped(params[j].limit).text : "");
			table_cell(table, STYLE_PLAIN, "%s", params[j].name);
		}
	}
	table_print(table, stdout);
}
