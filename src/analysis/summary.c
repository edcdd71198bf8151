#include "analysis/summary.h"

#include "analysis/verdict.h"
#include "base/memory.h"
#include "base/rounding.h"
#include "base/text.h"

static void add_trend(struct summary_maker *maker, const struct record *sample)
{
	const struct track *track = sample->timeline ?
					    timeline_track(sample->timeline, sample, sample->rows,
							   main_track_kind(sample)) :
					    NULL;

	for (size_t i = 0; track && i < track->count; i++)
		trend_add(&maker->trend, track->slices[i].busiest.value, track->slices[i].seconds);
	if (!track || track->count == 0)
		trend_add(&maker->trend,
			  maker->block.rows[MACHINE].last_was_brief ?
				  NAN :
				  row_highest(sample, sample->rows),
			  sample->interval_seconds);
}

/* A phase ends with its run. */
static void add_to_timeline(struct summary_maker *maker, const struct record *record)
{
	struct timeline *timeline = &maker->timeline;

	if (timeline->mark_count > 0 && !text_equals(maker->phases.run_id, record->run.id))
		timeline_mark(timeline, timeline->span.last_us, NULL);
	timeline_add(timeline, record);
}

void summary_add(struct summary_maker *maker, const struct record *record)
{
	if (maker->keeps_timeline)
		add_to_timeline(maker, record);
	if (record->type == RECORD_MARK) {
		phases_mark(&maker->phases, record);
		return;
	}
	block_add(&maker->block, record);
	phases_add(&maker->phases, record);
	add_trend(maker, record);
}

/* A run can be too short to show stuck counters, but zero cache misses means that they are dead. */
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

	block_write(&maker->block, RECORD_SUMMARY, summary);
	if (maker->block.unrecorded_seconds > 0)
		figures->unrecorded_seconds = to_billionths(maker->block.unrecorded_seconds);
	figures->p95_rate = histogram_percentile(&maker->block.rates, 0.95);
	figures->trend_count = trend_count(&maker->trend);
	figures->trend = memory_copy(maker->trend.highest, figures->trend_count, sizeof(double));
	if (record_is_estimate(summary) && summary->rows[MACHINE].flow.bytes[TOTAL] == 0)
		disbelieve(summary);
	summary->rows[MACHINE].verdict = verdict_of(summary, maker->block.rows);
	row_keep_texts(&summary->rows[MACHINE], &summary->texts);
	phases_write(&maker->phases, summary);
	if (maker->keeps_timeline)
		record_set_timeline(summary, &maker->timeline);
}

void summary_free(struct summary_maker *maker)
{
	block_free(&maker->block);
	phases_free(&maker->phases);
	timeline_free(&maker->timeline);
	*maker = (struct summary_maker){ .keeps_timeline = maker->keeps_timeline };
}

void summary_adopt(struct record *summary, const struct record *ending)
{
	const struct flow *flow = &summary->rows[MACHINE].flow;
	struct summary *figures = &summary->summary;

	name_list_free(&summary->run.command);
	summary->run.command = name_list_copy(&ending->run.command);
	figures->stopped_early = ending->summary.stopped_early;
	if (figures->stopped_early == FLAG_TRUE)
		record_warn(
			summary,
			"The command was told to stop by a signal, so it may not have finished.");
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
