/* The highest total rate in each of a few equal slices of a run of any length. */
#pragma once

#include <stddef.h>

enum { TREND_SLICES = 48 };

/* A zeroed trend is empty. */
struct trend {
	double seconds;
	double slice_seconds;
	double highest[TREND_SLICES]; /* NAN where nothing was counted */
};

/* `rate` may be NAN, which leaves a gap. */
void trend_add(struct trend *trend, double rate, double seconds);

/* How many slices are in use. */
size_t trend_count(const struct trend *trend);
