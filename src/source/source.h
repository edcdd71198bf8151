/* Where records come from: the counters, or a recording. */
#pragma once

#include "base/diag.h"
#include "base/waits.h"
#include "model/playback.h"
#include "model/record.h"

enum source_step {
	SOURCE_FAILED = -1,
	SOURCE_RECORD,	/* the record is valid until the next call */
	SOURCE_WAITING, /* call again after waiting for `waits` */
	SOURCE_ENDED,
};

struct source {
	/* None of these may wait. Even after a request to stop, `next` may have last records. */
	enum source_step (*next)(struct source *source, const struct record **record,
				 struct diag *diag);
	int (*control)(struct source *source, struct request request, struct diag *diag);
	void (*close)(struct source *source);

	struct waits waits;
	struct playback playback;
	bool interrupted; /* a signal or the user ended it early */
	int exit_status;
	const char *loss; /* why it has not given all of its input, with the remedy; or NULL */
};
