/* A live measurement and its outputs: what watching a machine and timing a COMMAND share. */
#pragma once

#include "cli/loop.h"
#include "cli/probe.h"
#include "task/tasks.h"

struct session {
	const struct options *options;
	struct probe probe;
	struct outputs outputs;
	struct loop loop;
	struct tasks *tasks;	  /* or NULL */
	struct diag task_problem; /* why not, once they were asked for */
	int64_t interval_ns;
	uint64_t polls_per_interval;
	uint64_t ticks; /* since the last interval was due */
	bool interrupted;
	bool outputs_show_warnings;
	struct name_list reported; /* the warnings that standard error has had */
};

/* Opens the counters. Needs session_close() even after a failure. */
int session_open(struct session *session, const struct options *options, struct diag *diag);

/* Starts ranking tasks, or notes why not. `command` is as in a tasks_request. */
bool session_open_tasks(struct session *session, pid_t command);

/* Opens the outputs and the loop. From here on, signals come through the loop. */
int session_open_outputs(struct session *session, struct diag *diag);

/* Lays down the deadlines, from `start_ns` on. */
int session_schedule(struct session *session, int64_t start_ns, int64_t interval_ns,
		     struct diag *diag);

/* Waits once, and polls the counters if that is due. Sets *interval_ended if so it did. */
int session_wait(struct session *session, struct wakeup *wakeup, bool *interval_ended,
		 struct diag *diag);

/* Ends the interval at the last poll, and sends its sample. */
int session_emit(struct session *session, struct diag *diag);

/* Sends the summary, and waits for the readers. `command` may be NULL. */
int session_conclude(struct session *session, const struct command_facts *command,
		     struct diag *diag);

/* `result` is the run's so far, and is returned unless closing fails first. */
int session_close(struct session *session, int result, struct diag *diag);
