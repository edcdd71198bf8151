/* Where each time lies across a chart. A gap that would dwarf all the samples is drawn short. */
#pragma once

#include "model/timeline.h"

enum { SHORTENED_GAP_LIMIT = 4 };

struct time_axis {
	struct span parts[SHORTENED_GAP_LIMIT + 1]; /* each has a shortened gap before the next */
	size_t count;
	int64_t shown_us; /* the length of the parts together */
};

/* The gaps are those of this track, which may be NULL. */
struct time_axis time_axis_of(const struct timeline *timeline, const struct track *track);

/* From 0 at the left to 1 at the right. */
double time_axis_share(const struct time_axis *axis, int64_t time_us);
