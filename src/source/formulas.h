/* From a row's counts to its flow and its gauges. */
#pragma once

#include "machine/platform/family.h"
#include "model/row.h"

/* What the counters of a row, and of those below it, add up to in one interval. */
struct counts {
	enum quality quality; /* the worst quality of the counters that count bytes */
	double bytes[DIRECTIONS];
	double per_second[KIND_COUNT]; /* NAN for a kind if any of its counters has no numbers */
	unsigned kinds;		       /* a bit for each kind that has a counter */
};

struct flow formula_flow(const struct counts *counts);

/* NAN if the counts do not tell. */
double formula_gauge(enum gauge_id gauge, const struct counts *counts);
