/* The period of one CPU's sampling, which grows and shrinks with the rate of its events. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PACE_WINDOW_SAMPLES = 128 }; /* the period is reconsidered after this many samples */

struct pace {
	uint64_t period;
	uint64_t shortest_period;
	double most_hertz;
	int64_t window_start_ns;
	unsigned samples;      /* in this window */
	unsigned full_windows; /* since the last update */
	double highest_hertz;  /* the highest sample rate in those windows */
};

void pace_count(struct pace *pace, int64_t sample_ns);

/* Returns whether it has changed the period. */
bool pace_update(struct pace *pace, int64_t now_ns);
