/* Counters that stand still. No running machine is that quiet, so their 0 is no measurement. */
#pragma once

#include "sample/sample.h"

/* One channel's record. It starts zeroed. */
struct stillness {
	double seconds[DIRECTIONS]; /* for which the count has been 0 */
	bool has_read;
	bool stuck; /* for the caller to set: uncounted in this interval, because it has not moved
		       since it leapt */
};

/*
 * Takes the figures away from those of the sample's channels that have stood still for too long,
 * and warns of them with the likely `cause`. There is one record for each channel.
 */
void stillness_judge(struct stillness *records, struct sample *sample, const char *cause);
