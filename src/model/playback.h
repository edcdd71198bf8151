/* Between a source and whoever watches it: the source's state one way, and requests the other. */
#pragma once

#include <stdbool.h>

enum feed { FEED_LIVE, FEED_PIPE, FEED_FILE };

/* Only the source writes to it. */
struct playback {
	unsigned changes; /* goes up whenever the rest should be shown again */
	enum feed feed;
	double interval_seconds; /* live */
	double speed;		 /* these six, of a file */
	double position;
	const struct timeline *timeline; /* of all of it, once it is being watched */
	double unread;			 /* the share of it that the timeline still lacks */
	const char *survey_problem;	 /* why the rest will not be, or NULL */
	bool is_seeking;
	bool is_merging; /* part of a longer interval has been given, so the rest is due at once */
	double silent_seconds; /* of a pipe whose next sample is overdue; else 0 */
	bool ended;
	bool refused_to_skip;	  /* because another output needs every sample */
	const char *progress;	  /* which run of a series is going on, or NULL */
	const char *task_problem; /* why there are no processes, or NULL */
};

/* A source ignores those that mean nothing to it. */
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
	REQUEST_GO, /* pause at the sample at `place`, or the first from there to reach `time_us` */
};

struct request {
	enum request_type type;
	int signal;	    /* that interrupts, or 0 */
	bool from_terminal; /* it went to the whole foreground job */
	int64_t place, time_us;
};
