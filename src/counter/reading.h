/* One reading of one group's counters. */
#pragma once

#include <stdint.h>

#include "machine/platform/platform.h"

enum reading_state {
	READING_FAILED,	  /* nothing is known */
	READING_ABSENT,	  /* the kernel has no such channel on this socket, and never will */
	READING_BASELINE, /* valid, but not comparable with the previous reading */
	READING_GOOD,
};

struct reading {
	enum reading_state state;
	bool has_gap;	   /* the counts lack some of the traffic since the last reading */
	bool has_leapt;	   /* the back end knows that a counter jumped */
	bool was_frozen;   /* the kernel stopped the whole PMU at times, to rotate other groups */
	uint32_t unopened; /* a bit for each optional counter that the kernel refused */
	uint64_t clock_ns; /* the group's cpu-clock, taken together with the counts */
	uint64_t enabled_ns;
	uint64_t running_ns;
	int64_t earliest_ns; /* the read lay between these two times on CLOCK_MONOTONIC_RAW */
	int64_t latest_ns;
	uint64_t counts[GROUP_EVENT_LIMIT];
};
