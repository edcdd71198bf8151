/* What a sweep shows: which value is enough, and whether memory is why. */
#pragma once

#include "model/record.h"

/* Whether all runs of this point succeeded, so that it has a place in that. */
static inline bool point_succeeded(const struct row *point)
{
	return point->point.runs > 0 && point->point.exit_status == UNKNOWN &&
	       point->point.left_running != FLAG_TRUE;
}

/* From its points' figures, fills in their speed-ups, `enough`, and a sentence as its verdict's
 * reason. */
void sweep_conclude(struct record *sweep);
