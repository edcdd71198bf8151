/* Gives each file of a replay its index: from a cache, or by reading the files on every CPU. */
#pragma once

#include <sys/types.h>

#include "recording/files.h"
#include "recording/reader.h"

/* The work is done by child processes, since the readers use temporary text. */
struct indexer {
	struct inputs *inputs;
	struct shared_work *work;
	int results; /* a file in memory, to which the workers write the indexes */
	pid_t *workers;
	size_t worker_count; /* of those that have not been waited for */
};

void indexer_start(struct indexer *indexer, struct inputs *inputs);
void indexer_close(struct indexer *indexer); /* accepts a zeroed indexer */

/* Does not wait. `share` is set to how much is done, from 0 to 1. */
bool indexer_is_busy(struct indexer *indexer, double *share);

/*
 * Once it is no longer busy, puts the indexes into the inputs. Bad records are skipped, and left
 * for the replay to report. Fails if a file cannot be read or is no recording, but still indexes
 * the others.
 */
int indexer_finish(struct indexer *indexer, struct diag *diag);

/* All of the above, with progress on a terminal. Files that have their index are left alone. */
int indexer_run(struct inputs *inputs, struct diag *diag);
