/* The median, which a few outliers do not affect. */
#pragma once

#include <math.h>

#include "base/compare.h"
#include "base/memory.h"

static inline int median_order(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

/* Sorts the values, none of which may be NAN. Returns NAN if there are none. */
static inline double median_of(double *values, size_t count)
{
	memory_sort(values, count, sizeof *values, median_order);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}
