#include "analysis/row_totals.h"

#include <string.h>

#include "base/memory.h"
#include "base/rounding.h"
#include "model/limit.h"

struct row_totals row_totals_start(void)
{
	return (struct row_totals){ .sum = flow_sum_start(),
				    .max_rate = NAN,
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

static void note_maximum(struct row_totals *totals, const struct record *sample,
			 const struct row *row)
{
	bool is_merged = !isnan(row->max_rate);
	double rate = is_merged		     ? row->max_rate :
		      totals->last_was_brief ? NAN :
					       row->flow.rate[TOTAL];

	if (isnan(rate) || rate <= totals->max_rate)
		return;
	totals->max_rate = rate;
	totals->max_time_us = is_merged ? row->max_time_us : sample->time_us;
	if (row->scope == SCOPE_MACHINE)
		totals->max_socket = is_merged ? row->max_socket : busiest_socket(sample);
}

static bool may_have_been_near(const struct record *sample, const struct row *row)
{
	for (size_t i = 0, count = row == sample->rows ? record_layout_size(sample) : 0; i < count;
	     i++)
		if (sample->rows[i].near_limit_seconds > 0)
			return true;
	return row->max_rate >= limit_near_from(row) * row->limit.peak;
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

/* The result's `seconds` is 0 if the row itself was not near its limit. */
static struct while_near while_near_in(const struct record *sample, const struct row *row)
{
	const struct row *machine = &sample->rows[MACHINE];
	struct while_near near = { sample->interval_seconds, row->limit.utilization, NAN };

	if (!isnan(row->while_near.seconds))
		return row->while_near;
	if (!limit_is_near(row))
		near.seconds = 0;
	else if (machine->flow.quality < QUALITY_PARTIAL && peak_of_the_rest(sample, row) > 0)
		near.rest_utilization = fmax(machine->flow.rate[TOTAL] - row->flow.rate[TOTAL], 0) /
					peak_of_the_rest(sample, row);
	return near;
}

static void note_nearness(struct row_totals *totals, const struct record *sample,
			  const struct row *row)
{
	double seconds = sample->interval_seconds, near = row->near_limit_seconds;
	struct while_near own = while_near_in(sample, row);

	/* A merged sample's mean does not say how long its parts were near the limit. */
	if (isnan(near) && !isnan(row->max_rate) && !isnan(row->limit.utilization))
		totals->has_lost_nearness |= may_have_been_near(sample, row);
	if (isnan(near) && !isnan(row->limit.utilization))
		near = (row == sample->rows ? sample_nearest_limit(sample) != NULL :
					      limit_is_near(row)) ?
			       seconds :
			       0;
	totals->near_limit_seconds =
		figure_add(totals->near_limit_seconds, near > seconds ? seconds : near);
	weighted_mean_add(&totals->when_near, own.utilization, own.seconds);
	weighted_mean_add(&totals->rest_when_near, own.rest_utilization, own.seconds);
}

void row_totals_add(struct row_totals *totals, const struct record *sample, const struct row *row)
{
	double seconds = sample->interval_seconds, counted = record_counted_seconds(sample);
	double each = record_seconds_per_sample(sample);
	struct flow flow = row->flow;

	/* If the run began with brief samples, we notice that only now. */
	if (interval_is_brief(totals->seconds, each))
		totals->max_rate = NAN;
	totals->last_was_brief = interval_is_brief(each, totals->usual_seconds);
	totals->usual_seconds = totals->last_was_brief ? totals->usual_seconds : each;
	totals->seconds += seconds;
	totals->counted_seconds += isnan(flow.rate[TOTAL]) ? 0 : counted;
	note_maximum(totals, sample, row);
	note_nearness(totals, sample, row);
	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] *= counted;
	flow_sum_add(&totals->sum, &flow, false);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		gauge_add(&totals->gauges[g], g, row, seconds);
}

struct flow row_totals_flow(const struct row_totals *totals, double counted_seconds)
{
	struct flow flow = flow_sum_result(&totals->sum);

	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] = counted_seconds > 0 ? flow.rate[d] / counted_seconds : NAN;
	return flow;
}

struct row_totals *row_totals_for_rows(const struct record *sample)
{
	size_t count = record_layout_size(sample);
	struct row_totals *all = memory_resize(NULL, count, sizeof *all);

	for (size_t i = 0; i < count; i++)
		all[i] = row_totals_start();
	return all;
}

void row_totals_add_rows(struct row_totals *all, const struct record *sample)
{
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++)
		row_totals_add(&all[i], sample, &sample->rows[i]);
}

void row_totals_write_rows(const struct row_totals *all, struct record *sum)
{
	sum->interval_seconds = to_billionths(all[MACHINE].seconds);
	for (size_t i = 0; i < sum->row_count; i++) {
		const struct row_totals *totals = &all[i];
		struct row *row = &sum->rows[i];

		/* Every row divides by the same time, so that rates add up as bytes do. */
		row->flow = row_totals_flow(totals, all[MACHINE].counted_seconds);
		row->max_rate = isnan(totals->max_rate) ? row->flow.rate[TOTAL] : totals->max_rate;
		row->max_time_us = totals->max_time_us;
		row->max_socket = totals->max_socket;
		row->near_limit_seconds =
			totals->has_lost_nearness ? NAN : to_billionths(totals->near_limit_seconds);
		/* Stuck counters are detected only after a while, and read 0 until then. */
		if (totals->sum.any_uncounted && row->flow.bytes[TOTAL] == 0 &&
		    !row_is_empty_channel(row))
			row_drop_flow(row, QUALITY_MISSING);
		row->while_near = (struct while_near){ NAN, NAN, NAN };
		if (totals->when_near.weight > 0)
			row->while_near = (struct while_near){
				to_billionths(totals->when_near.weight),
				to_billionths(weighted_mean_of(&totals->when_near)),
				to_billionths(weighted_mean_of(&totals->rest_when_near))
			};
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
			double coverage =
				totals->gauges[g].weight / gauge_weight(g, row, totals->seconds);

			row->gauges[g] = weighted_mean_of(&totals->gauges[g]);
			row->gauge_coverage[g] = gauges[g].summing < LOWEST_OVER_TIME &&
								 coverage > 0 &&
								 coverage < 1 - 1e-9 ?
							 coverage :
							 NAN;
		}
	}
	sample_rate_against_peaks(sum);
}
