/* Moves records from a source to the outputs. While it runs, this is the only place that waits. */
#pragma once

#include "base/sink.h"
#include "run/fanout.h"
#include "source/source.h"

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

/* Runs until the source ends. Even after a failure, the outputs get the records before it. */
int loop_run(struct loop *loop, struct diag *diag);

/*
 * Reports `problem` unless that is NULL, waits for the readers, and closes the
 * outputs. Returns -1 if any output failed.
 */
int loop_close(struct loop *loop, const struct diag *problem);
