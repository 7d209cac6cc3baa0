// SPDX-License-Identifier: MIT
/* pfmon-report's command line, a word on each line, beside the runs "plain" and "sampled". */
#define main report_main
#include "../../tools/report/main.c"
#undef main

#include "../../tools/report/profile.c"
#include "fuzz.h"

static const char result_text[] =
	"{'format':'pfmon-result','version':1,'host':'h','cpu_model':'','arch':'','kernel':'',"
	"'rank':0,'ranks':2,'elapsed_ns':9,'events':[{'name':'cycles','scale':1,'value':8,'raw':4,"
	"'low':7,'high':9,'running_ns':1,'enabled_ns':2}],'cpus':[{'cpu':0,'events':[8]}],"
	"'threads':[{'pid':7,'tid':7,'events':[8]}],"
	"'regions':[{'name':'r','pid':7,'tid':7,'calls':1,'events':[8],'exclusive':[8]}]}";

static const char profile_text[] =
	"{'format':'pfmon-profile','version':1,'callers':true,'warnings':[],'events':[{'event':0,"
	"'period':2,'lost':0,'throttled':0,'throttled_exact':true,'seen':4}],'objects':[{'kind':"
	"'kernel','path':'[kernel]','id':null,'size':0,'modified_ns':0,'text_address':1}],"
	"'sites':[0,1,0,2],'names':[[0,'a'],[1,'b']],'threads':[[7,7,'t']],'stacks':[0,0,1,1],"
	"'tallies':[1,0,0,1,3,2,0,0,1,5]}";

static void write_json(const char *path, const char *text)
{
	char *json = strdupa(text);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	fuzz_write(path, json, strlen(json));
}

/* A page goes nowhere, whatever it is called. */
FILE *__real_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode)
{
	return __real_fopen(*mode == 'r' ? path : "/dev/null", mode);
}

bool fuzz_one(struct input *input)
{
	struct arguments arguments;
	char **words;
	int nr;

	/* Nothing outside this directory is to be read. */
	if (strchr(input->at, '/') || strstr(input->at, ".."))
		return false;
	if (access("sampled", F_OK)) {
		write_json("plain/rank-0.json", result_text);
		write_json("sampled/rank-0.json", result_text);
		write_json("sampled/rank-0.json.profile", profile_text);
	}
	words = fuzz_lines(input, &nr);
	optind = 0;
	options = (typeof(options)){ .shown = { .level = NR_LEVELS, .cutoff = DEFAULT_CUTOFF } };
	parse_arguments(&arguments, nr ?: 1, words);
	fuzz_keep_memory();
	report(&arguments);
	return true;
}
