/* How long each rate lasted, for percentiles. Merging two histograms loses no further precision. */
#pragma once

#include <stddef.h>

/* Rates that are within 0.5% of each other share a bin. */
struct rate_bin {
	double highest; /* the highest rate measured in this bin */
	double seconds;
};

/* A zeroed histogram is empty. It has only the bins that are in use, in rising order. */
struct histogram {
	struct rate_bin *bins;
	size_t count;
};

/* An unknown rate is left out. */
void histogram_add(struct histogram *histogram, double rate, double seconds);

/* The rate that was not exceeded for this share of the time, or NAN if it is empty. */
double histogram_percentile(const struct histogram *histogram, double share);

struct histogram histogram_copy(const struct histogram *histogram);
void histogram_free(struct histogram *histogram); /* leaves it empty */
