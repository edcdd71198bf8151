/* The source that measures this machine, interval after interval, until it is told to stop. */
#pragma once

#include "source/counting.h"
#include "source/probing.h"
#include "source/source.h"
#include "task/groups.h"
#include "task/tasks.h"

struct live_request {
	struct machine_request machine;
	struct tasks_request tasks;
	struct probe_request probe;
	int64_t interval_ns;
};

struct live {
	struct source source;
	struct live_request request;
	struct counting counting;
	struct probing probing;
	struct tasks *tasks;	  /* or NULL */
	struct diag task_problem; /* why not, once they were asked for */
	bool tasks_began_late;	  /* within this interval, so their counts would be too low */
	struct groups *groups;	  /* or NULL */
	struct record start;
	struct record mark;	/* as of the last sample */
	char *phase;		/* that of the last mark, or NULL */
	struct name_list marks; /* to follow the next sample */
	size_t marks_given;
	bool has_cut_for_marks;
	uint64_t marks_by_key;
	const char *warning; /* for every sample from now on, or NULL */
	int timer;
	int64_t interval_ns; /* 0 until counting begins */
	uint64_t parts;	     /* in which an interval is read */
	uint64_t polls_per_part;
	uint64_t ticks; /* since the last interval was due */
	bool announced;
	bool stopping;
	bool stopped;
};

/* Returns NULL on failure. */
struct source *live_open(const struct live_request *request, struct diag *diag);

/* The rest is for a source that is built on this one. */

/*
 * Opens the counters. Needs live_release() even after a failure. If it goes on with the probe alone
 * and `is_first`, it reports why.
 */
int live_init(struct live *live, const struct live_request *request, bool is_first,
	      struct diag *diag);
void live_release(struct live *live);

/* Starts finding out who is using the memory. Returns false, and notes why, if it cannot sample. */
bool live_open_tasks(struct live *live);

/* Begins a run. With `in_parts`, a long interval gives a sample at least every second. */
int live_start(struct live *live, int64_t interval_ns, bool in_parts, struct diag *diag);

/* Does what the last wait has made due. Gives a sample if that ended an interval or a part. */
enum source_step live_advance(struct live *live, const struct record **sample, struct diag *diag);

/* Ends the interval now. */
const struct record *live_cut(struct live *live);

/* While there are `marks`, gives the sample that they end and then each of them. Otherwise NULL. */
const struct record *live_next_marked(struct live *live);
