/* One group's counts over an interval, built up poll by poll, and how far they can be trusted. */
#pragma once

#include "counter/reading.h"
#include "machine/plan.h"
#include "model/row.h"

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
