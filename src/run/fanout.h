/*
 * The end of the stream: gives each record to every output, so that a slow or failing output does
 * not affect the others.
 */
#pragma once

#include "analysis/block.h"
#include "model/consumer.h"

struct outlet {
	struct consumer *consumer;
	struct consumer *head; /* the output, or a stage for it alone; NULL once finished */
	struct block backlog;  /* the samples that came while it was behind */
	/* The latest mark that was held back; it is given after the backlog. */
	struct record mark;
	unsigned late_marks; /* the marks that came since the output fell behind */
	uint64_t samples;    /* how many samples the output was given */
	bool is_failing;
	uint64_t failed_at; /* its count of samples when it last failed */
};

struct fanout {
	struct consumer consumer;
	bool is_live;
	struct output_status status;
	struct outlet *outlets;
	size_t count;
	bool reports_warnings; /* each once, on standard error */
	struct name_list reported;
	char *failure; /* why an output last failed, or NULL */
};

/*
 * A live feed cannot wait, so an output that is behind gets its samples merged into a longer one.
 * Any other feed should be held up while fanout_is_behind().
 */
void fanout_init(struct fanout *fanout, bool is_live);

/*
 * Takes ownership of `output` and `stage`. `stage` may be NULL; otherwise it must pass its records
 * to `output`.
 */
void fanout_add(struct fanout *fanout, struct consumer *output, struct consumer *stage);

/*
 * Serves each output, and reports any failure. In a live run, a file that failed is retried with
 * each sample. Any other output that fails is dropped. Returns the first request that an output
 * made, if any.
 */
struct request fanout_serve(struct fanout *fanout);

bool fanout_is_behind(const struct fanout *fanout);

/* The most samples that any output was given. */
uint64_t fanout_samples(const struct fanout *fanout);

/* Returns -1 if any output failed, now or earlier. The failure has already been reported. */
int fanout_close(struct fanout *fanout);
