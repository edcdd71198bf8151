/* The statistics of one figure over several runs. */
#pragma once

#include "model/row.h"

/* The figure's value in each run. One unknown value makes all statistics unknown. */
struct values {
	double *each;
	size_t count;
};

struct spread spread_of(struct values values);

/* Values outside this range are outliers. With fewer than three values, there are no outliers. */
struct usual_range {
	double low, high;
};

struct usual_range spread_usual_range(struct values values);

/*
 * The p-value of Welch's two-sided t-test: the chance of means this far apart if nothing had
 * changed.
 */
double welch_p_value(const struct spread *a, const struct spread *b);

/* Both spreads, with the changes and their significance. */
struct series_part spread_compare(struct values before, struct values after);
