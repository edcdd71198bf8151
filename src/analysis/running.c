#include "analysis/running.h"

#include "base/memory.h"
#include "base/rounding.h"
#include "model/limit.h"

/*
 * A mark or a run's end cuts an interval short. Counters are read one after another, so over a few
 * microseconds a rate means nothing.
 */
#define ALWAYS_BRIEF_SECONDS 0.0005
#define NEVER_BRIEF_SECONDS 0.01
#define BRIEF_SHARE 0.1 /* of the usual interval */
#include <string.h>

bool interval_is_brief(double seconds, double usual_seconds)
{
	return seconds <
	       fmin(fmax(BRIEF_SHARE * usual_seconds, ALWAYS_BRIEF_SECONDS), NEVER_BRIEF_SECONDS);
}

struct running running_start(void)
{
	return (struct running){ .sum = flow_sum_start(),
				 .max = { NAN, NAN, NAN },
				 .max_time_us = UNKNOWN,
				 .max_socket = UNKNOWN,
				 .near_limit_seconds = NAN };
}

static int64_t busiest_socket(const struct record *sample)
{
	const struct row *busiest = NULL;

	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
		if (socket->flow.rate[TOTAL] > (busiest ? busiest->flow.rate[TOTAL] : 0))
			busiest = socket;
	return busiest ? busiest->number : UNKNOWN;
}

static void note_maximum(struct running *running, const struct record *sample,
			 const struct row *row)
{
	bool is_merged = !isnan(row->max_rate);
	double rate = is_merged		      ? row->max_rate :
		      running->last_was_brief ? NAN :
						row->flow.rate[TOTAL];

	if (isnan(rate) || rate <= running->max[TOTAL])
		return;
	running->max[TOTAL] = rate;
	running->max_time_us = is_merged ? row->max_time_us : sample->time_us;
	if (row->scope == SCOPE_MACHINE)
		running->max_socket = is_merged ? row->max_socket : busiest_socket(sample);
}

static bool may_have_been_near(const struct record *sample, const struct row *row)
{
	for (size_t i = 0, count = row == sample->rows ? record_layout_size(sample) : 0; i < count;
	     i++)
		if (sample->rows[i].near_limit_seconds > 0)
			return true;
	return row->max_rate >= limit_near_from(&row->limit) * row->limit.peak;
}

/* --peak need not be what the peaks of the sockets add up to. */
static double peak_of_the_rest(const struct record *sample, const struct row *row)
{
	double peak = 0;

	if (row == sample->rows || !limit_is_users(&sample->rows[MACHINE].limit))
		return sample->rows[MACHINE].limit.peak - row->limit.peak;
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
		peak += socket->limit.peak;
	return peak - row->limit.peak;
}

static void note_nearness(struct running *running, const struct record *sample,
			  const struct row *row)
{
	const struct row *machine = &sample->rows[MACHINE];
	double seconds = sample->interval_seconds, near = row->near_limit_seconds, rest_peak;

	/* A mean says nothing of the time that the samples behind it spent there. */
	if (isnan(near) && !isnan(row->max_rate) && !isnan(row->limit.utilization))
		running->has_lost_nearness |= may_have_been_near(sample, row);
	if (isnan(near) && !isnan(row->limit.utilization))
		near = (row == machine ? sample_nearest_limit(sample) != NULL :
					 limit_is_near(&row->limit)) ?
			       seconds :
			       0;
	running->near_limit_seconds =
		figure_add(running->near_limit_seconds, near > seconds ? seconds : near);
	if (!limit_is_near(&row->limit))
		return;
	weighted_mean_add(&running->when_near, row->limit.utilization, seconds);
	rest_peak = peak_of_the_rest(sample, row);
	if (machine->flow.quality < QUALITY_PARTIAL && rest_peak > 0)
		weighted_mean_add(&running->rest_when_near,
				  (machine->flow.rate[TOTAL] - row->flow.rate[TOTAL]) / rest_peak,
				  seconds);
}

void running_add(struct running *running, const struct record *sample, const struct row *row)
{
	double seconds = sample->interval_seconds;
	struct flow flow = row->flow;

	/* That a run began with brief ones shows only now. */
	if (interval_is_brief(running->seconds, seconds))
		memcpy(running->max, unknown_flow.rate, sizeof running->max);
	running->last_was_brief = interval_is_brief(seconds, running->usual_seconds);
	running->usual_seconds = running->last_was_brief ? running->usual_seconds : seconds;
	running->seconds += seconds;
	running->counted_seconds += isnan(flow.rate[TOTAL]) ? 0 : seconds;
	note_maximum(running, sample, row);
	note_nearness(running, sample, row);
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		if (!running->last_was_brief)
			running->max[d] = fmax(running->max[d], flow.rate[d]);
		flow.rate[d] *= seconds;
	}
	flow_sum_add(&running->sum, &flow, false);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		gauge_add(&running->gauges[g], g, row, seconds);
}

struct flow running_flow(const struct running *running, double counted_seconds)
{
	struct flow flow = flow_sum_result(&running->sum);

	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] = counted_seconds > 0 ? flow.rate[d] / counted_seconds : NAN;
	return flow;
}

struct running *running_rows(const struct record *sample)
{
	size_t count = record_layout_size(sample);
	struct running *all = memory_resize(NULL, count, sizeof *all);

	for (size_t i = 0; i < count; i++)
		all[i] = running_start();
	return all;
}

void running_add_rows(struct running *all, const struct record *sample)
{
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++)
		running_add(&all[i], sample, &sample->rows[i]);
}

void running_write_rows(const struct running *all, struct record *sum)
{
	sum->interval_seconds = to_billionths(all[MACHINE].seconds);
	for (size_t i = 0; i < sum->row_count; i++) {
		const struct running *running = &all[i];
		struct row *row = &sum->rows[i];

		/* Every row divides by the same time, so that rates add up as bytes do. */
		row->flow = running_flow(running, all[MACHINE].counted_seconds);
		row->max_rate =
			isnan(running->max[TOTAL]) ? row->flow.rate[TOTAL] : running->max[TOTAL];
		row->max_time_us = running->max_time_us;
		row->max_socket = running->max_socket;
		row->near_limit_seconds = running->has_lost_nearness ?
						  NAN :
						  to_billionths(running->near_limit_seconds);
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			row->gauges[g] = weighted_mean_of(&running->gauges[g]);
	}
	sample_rate_against_peaks(sum);
}
