/* The statistics of one figure over several runs. */
#pragma once

#include "model/row.h"

/* That of each run. One unknown value makes all statistics unknown. */
struct values {
	double *each;
	size_t count;
};

struct spread spread_of(struct values values);

/* Values outside this range are far from the rest. With fewer than three, none is. */
struct usual_range {
	double low, high;
};

struct usual_range spread_usual_range(struct values values);

/* The chance of means so far apart if nothing had changed, by Welch's two-sided t-test. */
double welch_p_value(const struct spread *a, const struct spread *b);

/* Both spreads, with the changes and their significance. */
struct series_part spread_compare(struct values before, struct values after);
