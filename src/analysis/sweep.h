/* The conclusion of a sweep: which value is enough, and whether memory is the reason. */
#pragma once

#include "model/record.h"

/* Whether all runs of this point succeeded. Only such points count in the conclusion. */
static inline bool point_succeeded(const struct row *point)
{
	return point->point.runs > 0 && point->point.exit_status == UNKNOWN &&
	       point->point.left_running != FLAG_TRUE;
}

/*
 * Fills in the points' speed-ups and `enough`. The conclusion becomes the reason of the sweep's
 * verdict.
 */
void sweep_conclude(struct record *sweep);
