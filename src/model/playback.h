/*
 * Communication between a source and the dashboard: the source's state, and requests to the source.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
	const char *progress;	  /* which run of a series is going on, or NULL */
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
	REQUEST_GO, /* pause at the first sample that reaches `time_us` */
};

struct request {
	enum request_type type;
	int signal;	    /* the interrupting signal, or 0 */
	bool from_terminal; /* the signal went to the whole foreground job */
	int64_t time_us;
	uint64_t host; /* a hash of the name of that sample's host, or 0 for any */
};
