/* The source that plays a recording: at full speed, or at its own pace for a person. */
#pragma once

#include "model/stream.h"
#include "recording/indexer.h"
#include "recording/search.h"
#include "recording/window.h"
#include "task/procfs.h"

struct replay_request {
	const char *const *paths; /* as inputs_open() takes them */
	size_t path_count;
	struct window_request window;
	const struct targets *targets; /* --pid and --cgroup, or NULL */
	double merged_seconds;	       /* the length of the samples that a person will see, or 0 */
	double peak;		       /* the user's, or 0 */
	bool may_skip;		       /* no consumer needs every sample */
	bool may_merge; /* no consumer sees the samples before they are added up, so index blocks
			   may be used */
};

/*
 * Waits for the first record, so call it before any output is emptied or the screen is taken: the
 * input may be no recording, or come from an ssh that asks for a password. Returns NULL on failure.
 */
struct source *replay_open(const struct replay_request *request, struct diag *diag);

/*
 * Gives the whole recording to one stage. This may block, so do not use it inside the loop. Damage
 * is a failure. Sets `loss` to the source's `loss`, as temporary text.
 */
int replay_all(const struct replay_request *request, struct consumer *stage, const char **loss,
	       struct diag *diag);
