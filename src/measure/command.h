/* The source that measures for as long as a COMMAND runs. */
#pragma once

#include "measure/child.h"
#include "measure/live.h"
#include "measure/repeats.h"

/* Everything that the request points to must outlive the source. */
struct command_request {
	char **words;
	const struct live_request *live;
	const struct inheritance *inheritance;
	int64_t baseline_ns; /* 0 for none */
	struct repeats_request repeats;
	bool needs_reads; /* fail at the start if the COMMAND's own reads cannot be counted */
};

/*
 * The last sample of each run is followed by a partial summary, which has only what the samples
 * cannot tell. The summariser completes it. Returns NULL on failure.
 */
struct source *command_open(const struct command_request *request, struct diag *diag);
