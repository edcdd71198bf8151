/* Live samples. */
#pragma once

#include "measure/counting.h"
#include "measure/probe.h"
#include "model/stream.h"
#include "task/groups.h"
#include "task/tasks.h"

/* When the probe runs, and what it adds to a live sample. */

struct probe_request {
	bool is_wanted;		      /* --probe: run even if there are counters */
	bool may_run_alone;	      /* run without counters if none can be opened */
	bool replaces_still_counters; /* run in place of the counters until they count a byte */
};

/* The source that measures this machine, interval after interval, until it is told to stop. */

struct live_request {
	struct machine_request machine;
	struct tasks_request tasks;
	struct probe_request probe;
	bool may_count_cores; /* if the controller cannot be counted, whatever the reason */
	int64_t interval_ns;
};

struct live {
	struct source source;
	struct live_request request;
	struct counting counting;
	struct probe *probe; /* NULL while it does not run */
	char *probe_problem; /* a warning from its start, or NULL */
	bool has_counted;
	struct tasks *tasks;	  /* or NULL */
	struct diag task_problem; /* why `tasks` is NULL, if they were asked for */
	/* Sampling began within this interval, so its counts would be too low. */
	bool tasks_began_late;
	struct groups *groups; /* or NULL */
	struct record start;
	struct record mark;	/* a mark record, with the times of the last sample */
	char *phase;		/* the name of the last mark, or NULL */
	struct name_list marks; /* the marks to give after the next sample */
	size_t marks_given;
	bool has_cut_for_marks;
	uint64_t marks_by_key;
	const char *warning; /* a warning for every sample from now on, or NULL */
	int timer;
	int64_t interval_ns; /* 0 until counting begins */
	uint64_t parts;	     /* the number of samples into which an interval is split */
	uint64_t polls_per_part;
	uint64_t ticks; /* timer ticks since the last interval was due */
	bool announced;
	bool stopping;
	bool stopped;
};

/* Returns NULL on failure. */
struct source *live_open(const struct live_request *request, struct diag *diag);

/* The rest is for a source that is built on this one. */

/* Opens the counters. Needs live_release() even after a failure. */
int live_init(struct live *live, const struct live_request *request, struct diag *diag);
void live_release(struct live *live);

/* Starts finding out who is using the memory. Returns false, and notes why, if it cannot sample. */
bool live_open_tasks(struct live *live);

/* Begins a run. With `in_parts`, a long interval gives a sample at least every second. */
int live_start(struct live *live, int64_t interval_ns, bool in_parts, struct diag *diag);

/* Handles whatever the last wait found ready. Gives a sample if an interval or a part has ended. */
enum source_step live_advance(struct live *live, const struct record **sample, struct diag *diag);

/* Ends the interval now. */
const struct record *live_cut(struct live *live);

/*
 * If `marks` is not empty, successive calls return a sample that ends the interval now, and then
 * each mark. Returns NULL when none is left.
 */
const struct record *live_next_marked(struct live *live);
