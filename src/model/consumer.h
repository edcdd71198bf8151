/* Whatever takes the stream of records: a format, the dashboard, or a stage in front of them. */
#pragma once

#include "base/diag.h"
#include "base/waits.h"
#include "model/playback.h"
#include "model/record.h"

enum ending { ENDING_COMPLETE, ENDING_INTERRUPTED, ENDING_FAILED };

/* How the outputs are doing, for the dashboard to show. Only the fan-out writes to it. */
struct output_status {
	unsigned changes; /* incremented when the members below need redrawing */
	bool is_recording;
	const char *failure; /* why an output is not being written, or NULL */
};

struct consumer {
	/* The record is valid only during the call. Neither take() nor finish() may block. */
	void (*take)(struct consumer *consumer, const struct record *record);
	/* May be NULL. A stage also finishes the consumer after it, and then frees itself. */
	void (*finish)(struct consumer *consumer, enum ending ending);

	/*
	 * Called before each wait of the loop. It does what it can without blocking, and sets the
	 * three members below. It is NULL in a stage.
	 */
	int (*serve)(struct consumer *consumer, struct diag *diag);
	struct waits waits;
	bool behind; /* the reader has not yet taken all that was written */
	struct request request;

	/* Frees an output, even on failure. It is NULL in a stage. */
	int (*close)(struct consumer *consumer, struct diag *diag);

	/* The output's path, if it can still take records after serve() has failed. */
	const char *retried_file;
	bool wants_repeats;
	bool is_recording;
	/* The consumer shows few samples or none, so it is no reason to go on measuring. */
	bool is_quiet;
};

static inline void consumer_finish(struct consumer *consumer, enum ending ending)
{
	if (consumer->finish)
		consumer->finish(consumer, ending);
}
