/* The total rate over a run of any length, in a fixed number of equal slices of time. */
#pragma once

#include "sample/rollup.h"

enum { TREND_SLICES = 48 };

/* A zeroed trend is empty. */
struct trend {
	double seconds;
	double slice_seconds;
	struct weighted_mean slices[TREND_SLICES];
};

/* `rate` may be NAN, which leaves a gap. */
void trend_add(struct trend *trend, double rate, double seconds);

/* How many slices are in use, and the mean rate of one. */
size_t trend_count(const struct trend *trend);
double trend_rate(const struct trend *trend, size_t slice);
