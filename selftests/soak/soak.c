// SPDX-License-Identifier: MIT
/*
 * soak SEED [ROUNDS]
 *
 * Each round sets the sentinels going, runs some of the stresses beside them,
 * ends them all, and then removes the module and loads it again. Without ROUNDS
 * it goes on until there is something to read on standard input. If STRESSES
 * names some, every round has those.
 */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "soak.h"

#define ROUND_NS	(300 * MILLION)
#define PATIENCE_NS	((on_debug_kernel() ? 60000 : 15000) * MILLION)

/* Others attach to the bystander, so it must outlast them. */
enum when { TO_THE_LAST, ALWAYS, EACH_ROUND, SOME_ROUNDS };

static struct stress {
	const char *name;
	void (*turn)(void);
	enum when when;
	pid_t pid;
} stresses[] = {
	{ "bystander", bystander_turn, .when = TO_THE_LAST },
	{ "jostling", jostle_turn, .when = ALWAYS },
	{ "latecomer", latecomer_turn, .when = ALWAYS },
	{ "sentinel", sentinel_turn, .when = EACH_ROUND },
	{ "sentinel's family", family_turn, .when = EACH_ROUND },
	{ "fork storm", fork_storm_turn, .when = SOME_ROUNDS },
	{ "attach and detach", attach_turn, .when = SOME_ROUNDS },
	{ "hotplug", hotplug_turn, .when = SOME_ROUNDS },
	{ "perf", perf_turn, .when = SOME_ROUNDS },
	{ "tiny period", tiny_period_turn, .when = SOME_ROUNDS },
	{ "full ring", full_ring_turn, .when = SOME_ROUNDS },
	{ "killed monitor", killed_monitor_turn, .when = SOME_ROUNDS },
	{ "CPU context", cpu_context_turn, .when = SOME_ROUNDS },
	{ "user-space reads", user_read_turn, .when = SOME_ROUNDS },
	{ "memory pressure", memory_turn, .when = SOME_ROUNDS },
	{ "random calls", fuzz_turn, .when = SOME_ROUNDS },
};

#define for_each_stress(stress) \
	for (struct stress *stress = stresses; stress < stresses + LENGTH(stresses); stress++)

static volatile struct {
	enum when ending;	/* those of this kind and later ones */
	uint64_t turns[LENGTH(stresses)];
} *shared;

#define NONE_ENDING	(SOME_ROUNDS + 1)

pid_t bystander;
struct tally *tally;

static __attribute__((noreturn)) void give_up(const char *who, const char *what)
{
	printf("# %s %s\n", who, what);
	exit(1);
}

/* Also reaps orphans. Only the stresses that are being ended may have gone. */
static void pause_and_reap(bool killing)
{
	int status;
	pid_t pid;

	usleep(10000);
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		for_each_stress(stress) {
			if (stress->pid != pid)
				continue;
			if (status && !(killing && status == SIGKILL))
				give_up(stress->name, WIFSIGNALED(status) ?
					strsignal(WTERMSIG(status)) : "failed");
			stress->pid = 0;
		}
	}
}

static void wait_patiently(uint64_t since, bool killing, const char *who, const char *what)
{
	pause_and_reap(killing);
	if (now_ns() - since < PATIENCE_NS)
		return;
	printf("# %s %s\n", who, what);
	MUST(system("bash show-stuck.sh"));
	exit(1);
}

static void start(struct stress *stress)
{
	volatile uint64_t *turns = &shared->turns[stress - stresses];
	uint64_t seed = any_word(), before = *turns, began = now_ns();

	stress->pid = fork_mortal();
	if (!stress->pid) {
		seed_chance(seed);
		do {
			stress->turn();
			++*turns;
		} while (stress->when < shared->ending);
		_exit(0);
	}
	/* A sentinel takes its counters before there is any competition. */
	while (stress->when == EACH_ROUND && *turns == before)
		wait_patiently(began, false, stress->name, "does not begin");
}

/* Their children die with them. */
static void end(enum when first, bool killing)
{
	uint64_t began = now_ns();

	shared->ending = first;
	for_each_stress(stress)
		if (killing && stress->when >= first && stress->pid)
			MUST(kill(stress->pid, SIGKILL));
	for_each_stress(stress)
		while (stress->when >= first && stress->pid)
			wait_patiently(began, killing, stress->name, "is stuck");
}

static void reload_module(void)
{
	uint64_t began = now_ns();

	while (syscall(SYS_delete_module, "perfmon", O_NONBLOCK)) {
		MUST(errno == EWOULDBLOCK ? 0 : -errno);
		wait_patiently(began, false, "the module", "is still in use");
	}
	if (system("modprobe perfmon"))
		give_up("the module", "does not load again");
}

/* perf_event takes a new rate only while it may lower it too. */
static void choose_sample_rate(void)
{
	MUST(write_number(SYSCTL("perf_cpu_time_max_percent"), 25));
	MUST(write_number(SYSCTL("perf_event_max_sample_rate"), PICK(250, 5000, 20000, 100000)));
}

static bool takes_part(const struct stress *stress, int round)
{
	const char *chosen = getenv("STRESSES");

	if (stress->when != SOME_ROUNDS)
		return stress->when == EACH_ROUND;
	return chosen && *chosen ? !!strstr(chosen, stress->name) : round == 1 || one_in(3);
}

/* The first round is short, has every stress, and ends with a whole turn of each. */
static void run_round(int round)
{
	uint64_t length = ROUND_NS * (round > 1 ? 1 + below(8) : 1), began;

	choose_sample_rate();
	shared->ending = NONE_ENDING;
	printf("# round %d:", round);
	for_each_stress(stress) {
		if (!takes_part(stress, round))
			continue;
		if (stress->when == SOME_ROUNDS)
			printf(" %s,", stress->name);
		start(stress);
	}
	printf(" reload\n");
	for (began = now_ns(); now_ns() - began < length;)
		pause_and_reap(false);
	end(SOME_ROUNDS, round > 1 && one_in(2));
	bring_cpus_online();
	end(EACH_ROUND, false);
	reload_module();
}

static void report(int rounds)
{
	uint64_t accepted = 0, refused = 0;

	for_each_stress(stress)
		printf("%10lu turns: %s\n", shared->turns[stress - stresses], stress->name);
	for (int command = 0; command < NR_COMMANDS; command++) {
		accepted += tally->fuzz.accepted[command];
		refused += tally->fuzz.refused[command];
	}
	printf("%10lu random calls accepted\n%10lu refused\n", accepted, refused);
	printf("%10lu scribbles on rings\n", tally->fuzz.scribbles);
	printf("%10lu gaps reported to a sentinel\n", tally->gaps);
	CHECK_WITHIN(tally->gaps, 0, 3 + (uint64_t)rounds);
	printf("%10d rounds passed\n", rounds);
}

static void *share(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv)
{
	long last = argc > 2 ? strtol(argv[2], NULL, 0) : 0;
	int round = 0;

	if (argc < 2 || !in_emulator)
		give_up("soak SEED [ROUNDS]", "runs in a guest of tools/vm/run");
	setlinebuf(stdout);
	seed_chance(strtoull(argv[1], NULL, 0));
	shared = share(sizeof(*shared));
	shared->ending = NONE_ENDING;
	tally = share(sizeof(*tally));
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	prepare_for_stresses();

	for_each_stress(stress) {
		if (stress->when <= ALWAYS)
			start(stress);
		bystander = stresses[0].pid;
	}
	do
		run_round(++round);
	while (last ? round < last : !(ready(STDIN_FILENO) & POLLIN));
	end(ALWAYS, false);
	end(TO_THE_LAST, false);
	report(round);
	return 0;
}
