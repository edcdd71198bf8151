/* A summary in the making: the totals, and the figures that only a summary has. */
#pragma once

#include "analysis/episodes.h"
#include "analysis/phases.h"
#include "analysis/totals.h"
#include "analysis/trend.h"

/* A zeroed one is empty. */
struct summary_maker {
	struct totals totals;
	struct trend trend;
	struct rate_bin *bins;
	struct phases phases;
	struct episodes episodes;
};

void summary_add(struct summary_maker *maker, const struct record *sample);

/* Fills in a summary for the caller to free. At least one sample must have been added. */
void summary_make(const struct summary_maker *maker, struct record *summary);

/* Leaves it empty. */
void summary_free(struct summary_maker *maker);

/* Takes over what samples cannot tell: a COMMAND's words, its exit status and its baseline. */
void summary_adopt(struct record *summary, const struct record *ending);
