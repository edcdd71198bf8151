#include "model/rollup.h"

#include <stdlib.h>

#include "base/memory.h"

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

/* The running totals of a row's children. */
struct children {
	size_t count;
	struct flow_sum flow;
	struct weighted_mean gauges[GAUGE_COUNT];
};

static void add_child(struct children *children, const struct row *child, bool empty)
{
	if (children->count++ == 0)
		children->flow = flow_sum_start();
	flow_sum_add(&children->flow, &child->flow, empty);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		gauge_add(&children->gauges[g], g, child, 1);
}

static void sum_children(struct row *row, const struct children *children)
{
	row->flow = flow_sum_result(&children->flow);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
		const struct weighted_mean *mean = &children->gauges[g];

		if (gauges[g].finest <= row->scope)
			continue;
		if (gauges[g].summing != SUM_OF_PARTS)
			row->gauges[g] = weighted_mean_of(mean);
		else /* A gauge has no quality with which to mark a gap. */
			row->gauges[g] = mean->weight == (double)children->count ? mean->sum : NAN;
	}
}

static void sum_apart(struct record *sample, struct row *row)
{
	struct children parts = { 0 };

	FOR_EACH_BELOW(part, sample, &sample->rows[row->parent],
		       row->scope == SCOPE_NODE ? SCOPE_CHANNEL : row->scope - 1)
		if (row->scope != SCOPE_NODE || part->channel.node == row->number)
			add_child(&parts, part, row_is_empty_channel(part));
	if (parts.count > 0)
		sum_children(row, &parts);
}

void sample_roll_up(struct record *sample)
{
	size_t count = record_layout_size(sample);
	struct children *all = memory_zeroed(count, sizeof *all);

	for (size_t i = count; i-- > 0;) {
		struct row *row = &sample->rows[i];
		bool empty = row_is_empty_channel(row);

		if (all[i].count > 0) {
			sum_children(row, &all[i]);
			empty = !all[i].flow.any_counted && !all[i].flow.any_uncounted;
		}
		if (row->scope == SCOPE_NODE || (scopes[row->scope].pool && row->parent == MACHINE))
			sum_apart(sample, row);
		if (i != MACHINE && !scopes[row->scope].is_apart)
			add_child(&all[row->parent], row, empty);
	}
	free(all);
}
