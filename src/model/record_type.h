/* The kinds of item in the stream. */
#pragma once

enum record_type {
	RECORD_SAMPLE,
	RECORD_SUMMARY,
	RECORD_MARK, /* a phase begins */
	RECORD_RUNS,
	RECORD_COMPARISON,
	RECORD_SWEEP,
	RECORD_UNKNOWN, /* a line from a later release, which passes through */
	/* These are never stored. */
	RECORD_START,	/* counting is about to begin; carries the warnings */
	RECORD_JUMP,	/* a replay has moved to another place */
	RECORD_END,	/* a replay has reached its end, but is still being watched */
	RECORD_PROFILE, /* a COMMAND's call stacks */
};

/* Sets of record types. */
enum {
	OF_SAMPLES = 1 << RECORD_SAMPLE,
	OF_SUMMARIES = 1 << RECORD_SUMMARY,
	OF_MARKS = 1 << RECORD_MARK,
	OF_RUNS = 1 << RECORD_RUNS,
	OF_COMPARISONS = 1 << RECORD_COMPARISON,
	OF_SWEEPS = 1 << RECORD_SWEEP,
	OF_INTERVALS = OF_SAMPLES | OF_SUMMARIES,
	OF_SERIES = OF_RUNS | OF_COMPARISONS | OF_SWEEPS,
	OF_ALL = OF_INTERVALS | OF_MARKS | OF_SERIES,
};
