#include "analysis/running.h"

/*
 * A run's end cuts an interval short. Counters are read one after another, so over a few
 * microseconds a rate means nothing.
 */
#define ALWAYS_BRIEF_SECONDS 0.0005
#define NEVER_BRIEF_SECONDS 0.01
#define BRIEF_SHARE 0.1 /* of the interval before */

struct running running_start(void)
{
	return (struct running){ .sum = flow_sum_start(), .max = { NAN, NAN, NAN } };
}

void running_add(struct running *running, const struct row *row, double seconds)
{
	struct flow flow = row->flow;

	running->last_was_brief =
		seconds < fmin(fmax(BRIEF_SHARE * running->last_seconds, ALWAYS_BRIEF_SECONDS),
			       NEVER_BRIEF_SECONDS);
	running->last_seconds = seconds;
	running->seconds += seconds;
	running->counted_seconds += isnan(flow.rate[TOTAL]) ? 0 : seconds;
	running->max[TOTAL] = fmax(running->max[TOTAL], row->max_rate);
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		if (!running->last_was_brief)
			running->max[d] = fmax(running->max[d], flow.rate[d]);
		flow.rate[d] *= seconds;
	}
	flow_sum_add(&running->sum, &flow, false);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		weighted_mean_add(&running->gauges[g], row->gauges[g],
				  gauge_weight(g, row, seconds));
}

struct flow running_flow(const struct running *running, double counted_seconds)
{
	struct flow flow = flow_sum_result(&running->sum);

	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] = counted_seconds > 0 ? flow.rate[d] / counted_seconds : NAN;
	return flow;
}
