#include "counter/tally.h"

/* Occupancy and energy counters normally advance far faster than counts of cache lines. */
#define OTHER_CEILING 0x1p46

/* perf's clock and ours come from one oscillator, but are calibrated separately. */
#define CLOCK_DISAGREEMENT 0.002
#define CLOCK_SLACK_NS (2 * NS_PER_MS)

/* A device that has gone reads all ones. */
static bool is_all_ones(const struct group_limits *limits, uint64_t value)
{
	return value == counter_delta(1, 0, limits->reading_bits);
}

static void take_baseline(struct group_tally *tally, const struct group_plan *group,
			  const struct reading *now)
{
	tally->has_gap = true;
	for (size_t i = 0; i < group->counter_count && now->state >= READING_BASELINE; i++) {
		tally->counters[i].stuck |= is_all_ones(&group->limits, now->counts[i]);
		tally->counters[i].last_rate = NAN;
	}
}

/* Returns the counts that can be believed. */
static uint64_t count_poll(struct counter_tally *counter, const struct group_limits *limits,
			   enum counter_kind kind, uint64_t before, uint64_t now, double seconds)
{
	uint64_t delta = counter_delta(before, now, limits->reading_bits);
	double ceiling = kind <= KIND_IO ? limits->ceiling : OTHER_CEILING;

	if (delta == 0 && counter->stuck) {
		counter->was_stuck = true;
		return 0;
	}
	counter->stuck = (double)delta > ceiling * fmax(seconds, 1) || is_all_ones(limits, now);
	if (counter->stuck || is_all_ones(limits, before)) {
		counter->leapt = true;
		return 0;
	}
	counter->advanced = true;
	counter->counts += delta;
	return delta;
}

static bool fell_short(const struct reading *before, const struct reading *now, uint64_t enabled_ns)
{
	double passed_ns = (double)(now->earliest_ns - before->latest_ns);

	return (double)(enabled_ns + CLOCK_SLACK_NS) < passed_ns * (1 - CLOCK_DISAGREEMENT);
}

static void count_group(struct group_tally *tally, const struct group_plan *group,
			const struct reading *now)
{
	const struct reading *before = &tally->last;
	uint64_t enabled_ns = counter_delta(before->enabled_ns, now->enabled_ns, 64);
	uint64_t running_ns = counter_delta(before->running_ns, now->running_ns, 64);
	double seconds = clock_seconds((int64_t)enabled_ns);
	const struct group_limits *limits = &group->limits;
	bool late = limits->safe_gap_ns && enabled_ns > (uint64_t)limits->safe_gap_ns;

	if (late && limits->unpolled_rate == 0) {
		take_baseline(tally, group, now);
		return;
	}
	tally->has_gap |= now->has_gap || fell_short(before, now, enabled_ns);
	tally->was_frozen |= now->was_frozen;
	tally->enabled_ns += enabled_ns;
	/*
	 * The clock of a group that never ran still advances a little, which would look like 0 B/s.
	 */
	if (running_ns == 0)
		return;
	tally->running_ns += running_ns;
	tally->clock_ns += counter_delta(before->clock_ns, now->clock_ns, 64);
	for (size_t i = 0; i < group->counter_count; i++) {
		const struct counter_plan *planned = &group->counters[i];
		struct counter_tally *counter = &tally->counters[i];
		double rate = (double)count_poll(counter, limits, planned->kind, before->counts[i],
						 now->counts[i], seconds) *
			      planned->per_count / seconds;

		counter->leapt |= now->has_leapt;
		if (!late)
			counter->last_rate = rate;
		else if (kind_counts_bytes(planned->kind))
			tally->has_gap |= !(counter->last_rate <= limits->unpolled_rate) ||
					  rate > limits->unpolled_rate;
	}
}

void tally_poll(struct group_tally *tally, const struct group_plan *group,
		const struct reading *now)
{
	if (now->state == READING_GOOD && tally->last.state >= READING_BASELINE)
		count_group(tally, group, now);
	else
		take_baseline(tally, group, now);
	tally->last = *now;
}

struct measure tally_measure(const struct group_tally *tally, const struct group_plan *group,
			     size_t counter)
{
	const struct counter_tally *counted = &tally->counters[counter];
	struct measure measure = { QUALITY_EXACT,
				   (double)counted->counts * group->counters[counter].per_count,
				   NAN };

	if (counted->leapt)
		return (struct measure){ QUALITY_IMPLAUSIBLE, NAN, NAN };
	if (!counted->advanced || tally->clock_ns == 0 || tally->last.unopened >> counter & 1)
		return (struct measure){ QUALITY_MISSING, NAN, NAN };
	measure.per_second = measure.amount / clock_seconds((int64_t)tally->clock_ns);
	if (tally->was_frozen)
		measure.quality = QUALITY_SCALED;
	if (tally->running_ns < tally->enabled_ns) {
		measure.quality = QUALITY_SCALED;
		measure.amount = measure.per_second * clock_seconds((int64_t)tally->enabled_ns);
	}
	if (tally->has_gap || counted->was_stuck)
		measure.quality = QUALITY_PARTIAL;
	return measure;
}

void tally_restart(struct group_tally *tally, const struct group_plan *group)
{
	tally->clock_ns = tally->enabled_ns = tally->running_ns = 0;
	tally->has_gap = tally->was_frozen = false;
	for (size_t i = 0; i < group->counter_count; i++) {
		struct counter_tally *counter = &tally->counters[i];

		*counter = (struct counter_tally){ .stuck = counter->stuck,
						   .last_rate = counter->last_rate };
	}
}
