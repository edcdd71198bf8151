/* The source that measures for as long as a COMMAND runs. */
#pragma once

#include "source/child.h"
#include "source/live.h"
#include "source/repeats.h"

/* What it points to must outlive the source. */
struct command_request {
	char **words;
	const struct live_request *live;
	const struct inheritance *inheritance;
	int64_t baseline_ns; /* 0 for none */
	struct repeats_request repeats;
	bool needs_reads; /* it is not to start unless its own can be counted */
};

/*
 * Its last sample is followed by a summary that has only what samples cannot tell, for the
 * summariser to complete. Returns NULL on failure.
 */
struct source *command_open(const struct command_request *request, struct diag *diag);
