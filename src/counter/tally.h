/* From readings of counters to counts. */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "machine/plan.h"
#include "machine/platform.h"
#include "model/row.h"

/* The arithmetic that every counter passes through. */

/*
 * Counts between two readings of a counter that is `bits` wide, from 1 to 64. With both at the
 * top of the word, unsigned overflow absorbs one wrap, as in the kernel's
 * snb_uncore_imc_event_read().
 */
static inline uint64_t counter_delta(uint64_t before, uint64_t now, unsigned bits)
{
	unsigned shift = 64 - bits;

	return ((now << shift) - (before << shift)) >> shift;
}

/* One reading of one group's counters. */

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

/* A reading that a back end makes itself, by adding up many counters. */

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

/* One group's counts over an interval, built up poll by poll, and how far they can be trusted. */

struct counter_tally {
	uint64_t counts;
	bool leapt;	  /* it jumped implausibly in this interval */
	bool stuck;	  /* it has not moved since it jumped */
	bool was_stuck;	  /* at some poll in this interval */
	bool advanced;	  /* it was counted at least once in this interval */
	double last_rate; /* per second, at the last poll that came in time; NAN before one */
};

struct group_tally {
	struct reading last;
	uint64_t clock_ns;
	uint64_t enabled_ns;
	uint64_t running_ns;
	bool has_gap;	 /* some of the interval went uncounted */
	bool was_frozen; /* at some poll in this interval */
	struct counter_tally counters[GROUP_EVENT_LIMIT];
};

/* One counter's result, in its own unit: bytes, clocks, joules or events. */
struct measure {
	enum quality quality;
	double amount; /* this and `per_second` are NAN if the quality has no numbers */
	double per_second;
};

void tally_poll(struct group_tally *tally, const struct group_plan *group,
		const struct reading *now);
struct measure tally_measure(const struct group_tally *tally, const struct group_plan *group,
			     size_t counter);

/* Begins the next interval. */
void tally_restart(struct group_tally *tally, const struct group_plan *group);
