#include "analysis/summary.h"

#include <stdlib.h>

#include "analysis/verdict.h"
#include "base/memory.h"

/* Rates are binned 0.5% apart, from 1 B/s to about 10^15. */
#define BIN_RATIO 1.005
enum { BINS = 7000 };

struct rate_bin {
	double seconds;
	double highest;
};

void summary_add(struct summary_maker *maker, const struct record *sample)
{
	const struct row *machine = &sample->rows[MACHINE];
	double seconds = sample->interval_seconds, rate = machine->flow.rate[TOTAL];

	totals_add(&maker->totals, sample);
	phases_add(&maker->phases, sample);
	if (!maker->totals.running->last_was_brief)
		episodes_add(&maker->episodes, sample);
	trend_add(&maker->trend,
		  maker->totals.running->last_was_brief ? NAN : row_highest(sample, machine),
		  seconds);
	if (!maker->bins)
		maker->bins = memory_zeroed(BINS, sizeof *maker->bins);
	if (!isnan(rate)) {
		struct rate_bin *bin =
			&maker->bins[(size_t)fmin(log(rate + 1) / log(BIN_RATIO), BINS - 1)];

		bin->seconds += seconds;
		bin->highest = fmax(bin->highest, rate);
	}
}

/* The rate that was not exceeded for this share of the time. It is one that was measured. */
static double percentile(const struct summary_maker *maker, double share)
{
	double seconds = 0, all = maker->totals.running[MACHINE].counted_seconds;

	for (size_t i = 0; i < BINS; i++) {
		seconds += maker->bins[i].seconds;
		if (seconds > 0 && seconds >= share * all * (1 - 1e-9))
			return maker->bins[i].highest;
	}
	return NAN;
}

/* A run can be too short to show that its counters stand still, but none misses no cache at all. */
static void disbelieve(struct record *summary)
{
	for (size_t i = 0, count = record_layout_size(summary); i < count; i++) {
		row_drop_flow(&summary->rows[i], QUALITY_MISSING);
		summary->rows[i].limit.utilization = summary->rows[i].near_limit_seconds = NAN;
	}
	summary->summary.p95_rate = NAN;
	summary->summary.trend_count = 0;
	summary->attribution.unattributed_bytes = UNKNOWN;
	record_warn(summary, STILL_ESTIMATE);
}

void summary_make(const struct summary_maker *maker, struct record *summary)
{
	struct summary *figures = &summary->summary;

	totals_write(&maker->totals, summary);
	summary->type = RECORD_SUMMARY;
	figures->samples = maker->totals.samples;
	figures->p95_rate = percentile(maker, 0.95);
	figures->trend_count = trend_count(&maker->trend);
	figures->trend = memory_copy(maker->trend.highest, figures->trend_count, sizeof(double));
	if (record_is_estimate(summary) && summary->rows[MACHINE].flow.bytes[TOTAL] == 0)
		disbelieve(summary);
	summary->rows[MACHINE].verdict = verdict_of(summary, maker->totals.running);
	row_keep_texts(&summary->rows[MACHINE], &summary->texts);
	episodes_write(&maker->episodes, summary);
	phases_write(&maker->phases, summary);
}

void summary_free(struct summary_maker *maker)
{
	totals_free(&maker->totals);
	phases_free(&maker->phases);
	episodes_free(&maker->episodes);
	free(maker->bins);
	*maker = (struct summary_maker){ 0 };
}

void summary_adopt(struct record *summary, const struct record *ending)
{
	const struct flow *flow = &summary->rows[MACHINE].flow;
	struct summary *figures = &summary->summary;

	name_list_free(&summary->run.command);
	summary->run.command = name_list_copy(&ending->run.command);
	if (name_list_has(&ending->warnings, STOPPED_EARLY))
		record_warn(summary, STOPPED_EARLY);
	figures->exit_status = ending->summary.exit_status;
	figures->baseline_seconds = ending->summary.baseline_seconds;
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		double rate = flow->rate[d], idle = ending->summary.baseline_rate[d], net_bytes = 0;

		figures->baseline_rate[d] = idle;
		if (isnan(rate) || isnan(idle))
			continue;
		figures->net_rate[d] = fmax(rate - idle, 0);
		if (rate > 0)
			net_bytes = fmax((double)flow->bytes[d], 0) * figures->net_rate[d] / rate;
		figures->net_bytes[d] = llround(fmin(net_bytes, 0x1p61));
	}
	if (figures->net_bytes[READ] != UNKNOWN && figures->net_bytes[WRITE] != UNKNOWN) {
		figures->net_bytes[TOTAL] = figures->net_bytes[READ] + figures->net_bytes[WRITE];
		figures->net_rate[TOTAL] = figures->net_rate[READ] + figures->net_rate[WRITE];
	}
}
