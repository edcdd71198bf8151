/* The end of the stream: gives each record to every output, and keeps them out of each other's way.
 */
#pragma once

#include "analysis/block.h"
#include "model/consumer.h"

struct outlet {
	struct consumer *consumer;
	struct consumer *stage; /* in front of it alone, or NULL */
	struct block backlog;	/* the samples that came while it was behind */
	struct record mark;	/* the latest one that it had no room for, to follow them */
	unsigned late_marks;	/* given since it fell behind */
	uint64_t samples;	/* that it was given */
	bool is_failing;
	uint64_t failed_at; /* its count of samples when it last failed */
};

struct fanout {
	struct consumer consumer;
	bool is_live;
	struct output_status status;
	struct outlet *outlets;
	size_t count;
	bool finished;
	char *failure; /* why an output last failed, or NULL */
};

/*
 * A live feed cannot wait, so an output that is behind gets its samples merged into a longer one.
 * Any other feed should be held up while fanout_is_behind().
 */
void fanout_init(struct fanout *fanout, bool is_live);

/* It takes both over. `stage` may be NULL, and otherwise gives its records to the output. */
void fanout_add(struct fanout *fanout, struct consumer *output, struct consumer *stage);

/*
 * Serves each output. One that fails is reported. In a live run a file is then tried again with
 * each sample, and any other output is dropped. Returns the first request, if any.
 */
struct request fanout_serve(struct fanout *fanout);

bool fanout_is_behind(const struct fanout *fanout);

/* The most samples that any output was given. */
uint64_t fanout_samples(const struct fanout *fanout);

/* Returns -1 if any output failed, now or earlier. That has been reported. */
int fanout_close(struct fanout *fanout);
