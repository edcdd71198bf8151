#include "analysis/summary.h"

#include <string.h>

#include "analysis/idle.h"
#include "analysis/verdict.h"
#include "base/rounding.h"
#include "base/text.h"
#include "model/limit.h"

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
	add_to_timeline(maker, record);
	if (record->type == RECORD_MARK) {
		phases_mark(&maker->phases, record);
		return;
	}
	block_add(&maker->block, record);
	phases_add(&maker->phases, record);
}

/* Recordings before version 1.3 show dead counters as 0 for their first ten seconds. */
static void disbelieve(struct record *summary)
{
	for (size_t i = 0, count = record_layout_size(summary); i < count; i++) {
		row_drop_flow(&summary->rows[i], QUALITY_MISSING);
		summary->rows[i].limit.utilization = summary->rows[i].near_limit_seconds = NAN;
	}
	summary->summary.p95_rate = NAN;
	summary->attribution.unattributed_bytes = UNKNOWN;
	record_warn(summary, "The counters stand still, so nothing was measured.");
}

/* If the peak is wrong, the time near the limit is unknown. */
static void forget_nearness(struct record *summary)
{
	for (size_t i = 0; i < summary->row_count; i++)
		summary->rows[i].near_limit_seconds = NAN;
}

static void warn_of_ending(struct record *summary)
{
	const struct summary *figures = &summary->summary;

	if (figures->stopped_early == FLAG_TRUE)
		record_warn(
			summary,
			"The command was told to stop by a signal, so it may not have finished.");
	if (figures->left_running == FLAG_TRUE)
		record_warn(
			summary,
			"The command ended while work that it had started was still running, so "
			"the figures miss that work. Make it wait for its children.");
	if (figures->marks_lost == FLAG_TRUE && !name_list_has(&summary->warnings, MARK_FLOOD))
		record_warn(
			summary,
			"Some marks may be missing or late, because the file in $IMCTOP_MARK was removed or replaced, or a mark had no newline.");
	if (idle_changed_during(summary))
		record_warn(
			summary,
			"The idle traffic did not stay at the rate that --baseline measured, so the net figures are wrong.");
}

/* Copies the facts about a command that its samples do not hold. */
static void adopt_command(struct record *summary, const struct record *ending)
{
	const struct summary *told = &ending->summary;
	struct summary *figures = &summary->summary;

	name_list_free(&summary->run.command);
	summary->run.command = name_list_copy(&ending->run.command);
	summary->series = ending->series;
	summary->series.id = record_keep(summary, ending->series.id);
	summary->series.name = record_keep(summary, ending->series.name);
	summary->series.value = record_keep(summary, ending->series.value);
	figures->exit_status = told->exit_status;
	figures->stopped_early = told->stopped_early;
	figures->left_running = told->left_running;
	figures->marks_lost = told->marks_lost;
	figures->command_cpu_seconds = told->command_cpu_seconds;
	figures->command_read_bytes =
		summary->counts_only_command == FLAG_TRUE &&
				summary->rows[MACHINE].flow.quality < QUALITY_PARTIAL ?
			summary->rows[MACHINE].flow.bytes[READ] :
			told->command_read_bytes;
	figures->command_remote_read_bytes = told->command_remote_read_bytes;
	figures->place = told->place;
	figures->baseline_seconds = told->baseline_seconds;
	figures->baseline_after_rate = told->baseline_after_rate;
	memcpy(figures->baseline_rate, told->baseline_rate, sizeof figures->baseline_rate);
	figures->function_event = record_keep(summary, told->function_event);
	figures->function_samples = told->function_samples;
	summary->lists |= ending->lists & SCOPE_BIT(SCOPE_FUNCTION);
	FOR_EACH_ROW(function, ending, SCOPE_FUNCTION)
		record_add_copy(summary, function);
	idle_subtract(summary);
	warn_of_ending(summary);
}

/* A recorded summary covers more time than our samples do if the start of its run was cut off. */
static void take_ending(struct record *summary, const struct record *ending)
{
	double more = ending->interval_seconds - summary->interval_seconds;

	if (!(fabs(more) > 1e-4))
		adopt_command(summary, ending);
	else if (more > 0)
		summary->summary.unrecorded_seconds = to_billionths(more);
}

void summary_make(const struct summary_maker *maker, const struct record *ending,
		  struct record *summary)
{
	struct summary *figures = &summary->summary;

	block_write(&maker->block, RECORD_SUMMARY, summary);
	if (maker->block.unrecorded_seconds > 0)
		figures->unrecorded_seconds = to_billionths(maker->block.unrecorded_seconds);
	figures->p95_rate = histogram_percentile(&maker->block.rates, 0.95);
	if (summary->rows[MACHINE].flow.bytes[TOTAL] == 0)
		disbelieve(summary);
	if (ending)
		take_ending(summary, ending);
	summary->rows[MACHINE].verdict = verdict_of(summary, maker->block.rows, summary);
	row_keep_texts(&summary->rows[MACHINE], &summary->texts);
	phases_write(&maker->phases, summary);
	if (summary_lacks_true_peak(summary))
		forget_nearness(summary);
	record_set_timeline(summary, &maker->timeline);
}

void summary_free(struct summary_maker *maker)
{
	block_free(&maker->block);
	phases_free(&maker->phases);
	timeline_free(&maker->timeline);
	maker->block.usual_seconds = 0;
}
