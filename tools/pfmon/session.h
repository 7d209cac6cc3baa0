/* SPDX-License-Identifier: MIT */
/* One run: attach, start, wait for the end, and collect. */
#ifndef PFMON_SESSION_H
#define PFMON_SESSION_H

#include "child.h"
#include "selection.h"

struct session {
	struct job *job;
	int signals;		/* from child_take_signals() */
	int input;		/* the command's standard input */
	int set;		/* the one to count, or ALL_SETS */

	/* The rest is the session's own, and starts zeroed. */
	struct selection selection;
	struct child child;
	struct trigger *trigger;
	struct count *previous;	/* the totals at the last interval */
	int target;		/* readable once the attached process has ended, or -1 */
	bool measuring;
	bool timed_out;
	int ended_by;		/* the signal that asked pfmon to finish, or 0 */
	bool from_terminal;	/* it was typed */

	uint64_t counted_ns;	/* from each start to its stop */
	uint64_t previous_ns;	/* of counting, at the last interval */
	/* Monotonic times; 0 is never. */
	uint64_t begun_at, ended_at;
	uint64_t counting_since;
	uint64_t start_at, interval_at, last_interval_at, give_up_at;
};

/*
 * Puts the counts of its events in the job's result. Exits on failure.
 * After a time-out or a signal the command may still be running, so that the
 * results can be written before anybody loses patience.
 */
void session_run(struct session *session);
/* Waits for the command, frees the session and returns pfmon's exit status. */
int session_finish(struct session *session);

#endif
