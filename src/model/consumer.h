/* Whatever takes the stream of records: a format, the dashboard, or a stage in front of them. */
#pragma once

#include "base/diag.h"
#include "base/waits.h"
#include "model/playback.h"
#include "model/record.h"

enum ending { ENDING_COMPLETE, ENDING_INTERRUPTED, ENDING_FAILED };

/* How the outputs are doing, for the dashboard to show. Only the fan-out writes to it. */
struct output_status {
	unsigned changes; /* goes up whenever the rest should be shown again */
	bool is_recording;
	const char *failure; /* why an output is not being written, or NULL */
};

struct consumer {
	/* The record lasts only for the call. Neither of these may wait. */
	void (*take)(struct consumer *consumer, const struct record *record);
	void (*finish)(struct consumer *consumer, enum ending ending); /* may be NULL */

	/*
	 * Before each wait of the loop: does what can be done without waiting, and sets the three
	 * members below. A stage has none.
	 */
	int (*serve)(struct consumer *consumer, struct diag *diag);
	struct waits waits;
	bool behind; /* its reader has yet to take what was written */
	struct request request;

	/* Frees it, even if it fails. A stage leaves what follows it alone. */
	int (*close)(struct consumer *consumer, struct diag *diag);

	const char
		*retried_file; /* its path, if it can take more records after serve() has failed */
	bool wants_repeats;
	bool is_recording;
	bool is_quiet; /* it shows few samples or none, so it is no reason to go on measuring */
};
