/* The statistics of one figure over several runs. */
#pragma once

#include "model/row.h"

/* A zeroed one is empty. One unknown value makes all of it unknown. */
struct moments {
	int64_t count;
	double mean, squares; /* of the deviations */
	double min, max;
};

void moments_add(struct moments *moments, double value);
struct spread moments_spread(const struct moments *moments);

/* The chance of means so far apart if nothing had changed, by Welch's two-sided t-test. */
double welch_p_value(const struct spread *a, const struct spread *b);

/* Fills in the change and its significance, from the row's two spreads. */
void spread_compare(struct row *figure);
