/* The interfaces of the stream of records: its sources and its consumers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/diag.h"
#include "base/sink.h"
#include "model/record.h"

/*
 * Communication between a source and the dashboard: the source's state, and requests to the source.
 */

enum feed { FEED_LIVE, FEED_PIPE, FEED_FILE };

/* Only the source writes to it. */
struct playback {
	unsigned changes; /* incremented when the members below need redrawing */
	enum feed feed;
	double interval_seconds; /* only for FEED_LIVE */
	double speed;		 /* this and the next five are only for FEED_FILE */
	double position;
	const struct timeline *timeline; /* of the whole file, after REQUEST_WATCH */
	double unread;			 /* the share of the file that is not yet in the timeline */
	const char *survey_problem;	 /* why the timeline cannot be completed, or NULL */
	bool is_seeking;
	/* A merged interval has been started, so its remaining samples are due at once. */
	bool is_merging;
	double silent_seconds; /* how long a pipe has been silent, if a sample is overdue; else 0 */
	bool ended;
	bool refused_to_skip;	  /* because another output needs every sample */
	const char *task_problem; /* why there are no processes, or NULL */
};

/* A source ignores requests that do not apply to it. */
enum request_type {
	REQUEST_NONE,
	REQUEST_STOP,	   /* nobody is reading any more */
	REQUEST_INTERRUPT, /* by a key or a signal */
	REQUEST_WATCH,	   /* a person is looking: keep the recording's pace, and stay at its end */
	REQUEST_MORE,	   /* a longer interval, or a faster replay */
	REQUEST_LESS,
	REQUEST_PROCESSES,
	REQUEST_MARK,
	REQUEST_PAUSE,
	REQUEST_RESUME,
	REQUEST_STEP, /* one more sample of a paused replay */
	REQUEST_BACK,
	REQUEST_FORWARD,
	REQUEST_FAR_BACK,
	REQUEST_FAR_FORWARD,
	REQUEST_START,
	REQUEST_END,
	REQUEST_GO, /* pause at `position`, or at the first sample from there to reach `time_us` */
};

struct request {
	enum request_type type;
	int signal;	    /* the interrupting signal, or 0 */
	bool from_terminal; /* the signal went to the whole foreground job */
	int64_t position, time_us;
};

/* Where records come from: the counters, or a recording. */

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
	const char *loss;      /* why it has not given all of its input, with the remedy; or NULL */
	double window_seconds; /* at its end: the length that --from and --to ask for, or 0 */
};

/* Whatever takes the stream of records: a format, the dashboard, or a stage in front of them. */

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
