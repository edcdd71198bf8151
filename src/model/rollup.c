#include "model/rollup.h"

void weighted_mean_add(struct weighted_mean *mean, double value, double weight)
{
	if (!isnan(value) && weight > 0) {
		mean->sum += value * weight;
		mean->weight += weight;
	}
}

double weighted_mean_of(const struct weighted_mean *mean)
{
	return mean->weight > 0 ? mean->sum / mean->weight : NAN;
}

double gauge_weight(enum gauge_id gauge, const struct row *row, double seconds)
{
	enum summing summing = gauges[gauge].summing;

	return summing == MEAN_BY_READS	  ? (double)row->flow.bytes[READ] :
	       summing == MEAN_BY_TRAFFIC ? (double)row->flow.bytes[TOTAL] :
					    seconds;
}

void gauge_add(struct weighted_mean *sum, enum gauge_id gauge, const struct row *row,
	       double seconds)
{
	double value =
		gauge == GAUGE_PROBE_MAX_LATENCY ? row_worst_latency(row) : row->gauges[gauge];

	if (isnan(value))
		return;
	if (gauges[gauge].summing == LOWEST_OVER_TIME)
		*sum = (struct weighted_mean){ fmin(weighted_mean_of(sum), value), 1 };
	else if (gauges[gauge].summing == HIGHEST_OVER_TIME)
		*sum = (struct weighted_mean){ fmax(weighted_mean_of(sum), value), 1 };
	else
		weighted_mean_add(sum, value,
				  gauge_weight(gauge, row, seconds) *
					  fmin(row->gauge_coverage[gauge], 1));
}

struct flow_sum flow_sum_start(void)
{
	return (struct flow_sum){ .flow = unknown_flow, .worst_uncounted = QUALITY_MISSING };
}

void flow_sum_add(struct flow_sum *sum, const struct flow *part, bool empty)
{
	bool counted = quality_has_numbers(part->quality);
	enum quality *worst = counted ? &sum->worst_counted : &sum->worst_uncounted;

	for (enum direction d = 0; d < DIRECTIONS; d++) {
		sum->flow.bytes[d] = count_add(sum->flow.bytes[d], part->bytes[d]);
		sum->flow.rate[d] = figure_add(sum->flow.rate[d], part->rate[d]);
	}
	if (empty)
		return;
	sum->any_counted |= counted;
	sum->any_uncounted |= !counted;
	if (part->quality > *worst)
		*worst = part->quality;
}

struct flow flow_sum_result(const struct flow_sum *sum)
{
	struct flow flow = sum->flow;

	if (sum->any_counted) {
		flow.quality = sum->any_uncounted ? QUALITY_PARTIAL : sum->worst_counted;
	} else if (sum->any_uncounted || flow.bytes[TOTAL] == UNKNOWN) {
		/* The zeros of empty channels must not stand in for those that went uncounted. */
		flow = unknown_flow;
		flow.quality = sum->worst_uncounted;
	} else {
		flow.quality = QUALITY_EXACT;
	}
	return flow;
}

/* A socket is empty if all of its channels are. */
static bool is_empty(const struct record *sample, const struct row *row)
{
	FOR_EACH_BELOW(channel, sample, row, SCOPE_CHANNEL)
		if (!row_is_empty_channel(channel))
			return false;
	return row_is_empty_channel(row) || record_next(sample, row, row, SCOPE_CHANNEL);
}

/* The parts of a node or a pool are not below it, but below its parent. */
static void add_up(struct record *sample, struct row *row, enum scope of_parts)
{
	const struct row *above = scopes[row->scope].is_apart ? &sample->rows[row->parent] : row;
	struct weighted_mean means[GAUGE_COUNT] = { 0 };
	struct flow_sum sum = flow_sum_start();
	double count = 0;

	FOR_EACH_BELOW(part, sample, above, of_parts) {
		if (row->scope == SCOPE_NODE && part->channel.node != row->number)
			continue;
		count++;
		flow_sum_add(&sum, &part->flow, is_empty(sample, part));
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			gauge_add(&means[g], g, part, 1);
	}
	if (count == 0)
		return;
	row->flow = flow_sum_result(&sum);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
		if (gauges[g].finest <= row->scope)
			continue;
		if (gauges[g].summing != SUM_OF_PARTS)
			row->gauges[g] = weighted_mean_of(&means[g]);
		else /* A gauge has no quality with which to mark a gap. */
			row->gauges[g] = means[g].weight == count ? means[g].sum : NAN;
	}
}

void sample_roll_up(struct record *sample)
{
	FOR_EACH_IN_LAYOUT(row, sample)
		if (row->scope == SCOPE_SOCKET || row->scope == SCOPE_NODE)
			add_up(sample, row, SCOPE_CHANNEL);
		else if (scopes[row->scope].pool && row->parent == MACHINE)
			add_up(sample, row, row->scope - 1);
	add_up(sample, sample->rows, SCOPE_SOCKET);
}
