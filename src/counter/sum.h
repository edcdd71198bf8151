/* A reading that a back end makes itself, by adding up many counters. */
#pragma once

#include "base/clock.h"
#include "counter/reading.h"

/* Zero-initialize this struct. */
struct sum {
	struct reading reading;
	bool any_counted; /* this and the next two describe the current poll */
	bool any_uncounted;
	bool any_leapt;
};

/* Ends a poll that began at `earliest_ns`. Time in which nothing counted is not running time. */
static inline struct reading sum_finish(struct sum *sum, int64_t earliest_ns)
{
	struct reading *reading = &sum->reading;
	uint64_t last_ns = reading->enabled_ns;

	reading->state = reading->state == READING_FAILED ? READING_BASELINE : READING_GOOD;
	reading->earliest_ns = earliest_ns;
	reading->latest_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	reading->enabled_ns = (uint64_t)(earliest_ns + reading->latest_ns) / 2;
	reading->running_ns += sum->any_counted ? reading->enabled_ns - last_ns : 0;
	reading->clock_ns = reading->running_ns;
	reading->has_gap = sum->any_uncounted || !sum->any_counted;
	reading->has_leapt = sum->any_leapt;
	sum->any_counted = sum->any_uncounted = sum->any_leapt = false;
	return *reading;
}
