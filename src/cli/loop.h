/* The event loop. */
#pragma once

#include "analysis/totals.h"
#include "base/sink.h"
#include "model/stream.h"

/*
 * The end of the stream: gives each record to every output, so that a slow or failing output does
 * not affect the others.
 */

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

/* Returns -1 if any output failed, now or earlier. The failure has already been reported. */
int fanout_close(struct fanout *fanout);

/* Moves records from a source to the outputs. While it runs, this is the only place that waits. */

struct loop {
	struct source *source;
	struct fanout fanout;
	struct consumer *head; /* the first stage; loop_open() sets it to the fan-out */
	uint64_t iterations;   /* stop after this many samples; 0 for no limit */

	int signals;
	struct sink errors;
	struct waits own_waits, errors_waits;
	bool source_is_ready; /* it may have a record without another wait */
	bool stopping;
};

/* Blocks the signals that it handles, permanently. Needs loop_close() even after a failure. */
int loop_open(struct loop *loop, struct source *source, struct diag *diag);

/* Runs until the source ends. */
int loop_run(struct loop *loop, struct diag *diag);

/* Ends the stream. Even after a failure, the outputs get the records before it. */
void loop_finish(struct loop *loop, bool has_failed);

/*
 * Reports `problem` unless that is NULL, waits for the readers, and closes the
 * outputs. Returns -1 if any output failed.
 */
int loop_close(struct loop *loop, const struct diag *problem);
