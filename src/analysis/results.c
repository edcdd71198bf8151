#include "analysis/results.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "analysis/advice.h"
#include "analysis/summary.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/fields.h"

/* What the reader of a series or a comparison should know before trusting its figures. */

/* The time that it takes to start a process varies by a few milliseconds. */
#define JITTER_SECONDS 0.02

enum { FAR_RUNS_NAMED = 3 };

/* Warns of the runs that are outliers in this figure. Returns whether there were any. */
static bool warn_of_far_runs(struct record *record, const struct series *series, const char *job,
			     const char *key)
{
	struct values values = series_values(series, NULL, key);
	struct usual_range usual = spread_usual_range(values);
	double median = spread_of(values).median,
	       jitter = figure_is(key, "*_seconds") ? JITTER_SECONDS : 0;
	size_t far = 0;

	for (size_t i = 0; i < values.count; i++)
		if ((values.each[i] < usual.low - jitter || values.each[i] > usual.high + jitter) &&
		    far++ < FAR_RUNS_NAMED)
			record_warn(
				record,
				formatted(
					"Run %zu of %s is far from the rest: its %s is %s, and the median is %s.%s",
					i + 1, job, key,
					figure_format(key, values.each[i], UNIT_AUTO),
					figure_format(key, median, UNIT_AUTO),
					i == 0 && values.each[i] > median ?
						" If that run was filling caches, "
						"--warmup 1 leaves it out." :
						""));
	if (far > FAR_RUNS_NAMED)
		record_warn(record,
			    formatted("In all, %zu runs of %s are far from the rest.", far, job));
	free(values.each);
	return far > 0;
}

/* `side` names the measurement or its baseline. */
static void warn_of_side(struct record *record, const struct series *series, const char *side)
{
	static const char *const watched[] = { "total_bytes", "command_read_bytes",
					       "interval_seconds" };
	const struct series_position *position = &series->last->series;
	const char *job = position->value ?
				  formatted("%s with %s", side,
					    series_setting(position->name, position->value)) :
				  side;

	if (series->failures > 0)
		record_warn(
			record,
			formatted(
				"In %s, %zu run%s failed. Failed runs are left out of the figures.",
				job, series->failures, text_plural(series->failures)));
	if (series->selection->has_strays)
		record_warn(record,
			    formatted("The recording of %s also has samples that belong to no "
				      "finished command. They are left out.",
				      side));
	if (series->selection->is_ambiguous)
		record_warn(
			record,
			formatted(
				"The recording of %s also has runs of other commands, which are left out.",
				side));
	if (series_is_mixed(series))
		record_warn(record,
			    formatted("The runs of %s are from different hosts or sources.", job));
	for (size_t i = 0; i < COUNT_OF(watched); i++)
		if (warn_of_far_runs(record, series, job, watched[i]))
			break;
}

static void warn_if_unlike(struct record *comparison, const char *what, const char *before,
			   const char *after)
{
	if (!text_equals(before, after))
		record_warn(comparison,
			    formatted("The %s was %s before, and is %s after.", what,
				      text_or(before, "unknown"), text_or(after, "unknown")));
}

static void warn_of_latency(struct record *comparison, const struct series *before,
			    const struct series *after)
{
	const char *key = gauges[GAUGE_PROBE_LATENCY].key;
	double was = series_median(before, NULL, key), is = series_median(after, NULL, key);

	if (is / was - 1 >= SLOWED_FROM || was / is - 1 >= SLOWED_FROM)
		record_warn(
			comparison,
			formatted(
				"The two sides ran in different conditions: the probe's latency was %s before and %s after. Other work on this memory, or the command's own, may be the cause.",
				format_latency(was), format_latency(is)));
}

static void warn_of_idle_traffic(struct record *comparison, const struct series *before,
				 const struct series *after)
{
	double change = idle_change_between(before, after);

	if (idle_changed_between(before, after))
		record_warn(
			comparison,
			formatted(
				"The idle traffic changed: other work on the machine moved about %s %s after than before. Compare command_read_bytes, which leaves that out%s.",
				format_rate(fabs(change), UNIT_AUTO), change > 0 ? "more" : "less",
				isnan(series_median(after, NULL, "command_read_bytes")) ?
					" but needs core counters, or else net_total_bytes" :
					""));
}

static void warn_of_differences(struct record *comparison, const struct series *before,
				const struct series *after)
{
	const struct record *a = before->last, *b = after->last;

	if (series_differ_in_length(before, after))
		record_warn(
			comparison,
			"At least one side is not a finished command, and their lengths differ: "
			"compare rates, and not bytes.");
	warn_of_latency(comparison, before, after);
	warn_of_idle_traffic(comparison, before, after);
	warn_if_unlike(comparison, "host", a->run.host, b->run.host);
	warn_if_unlike(comparison, "quality", quality_names[series_worst_quality(before)],
		       quality_names[series_worst_quality(after)]);
	if (summaries_count_alike(a, b))
		warn_if_unlike(comparison, "source", a->run.source, b->run.source);
	else
		warn_if_unlike(comparison, "measurement", summary_describe_traffic(a),
			       summary_describe_traffic(b));
}

/*
 * Adds the warnings about one job to the record. `before` is NULL unless the record is a
 * comparison.
 */
static void series_warn(struct record *record, const struct series *before,
			const struct series *after)
{
	const struct series_position *position = &after->last->series;

	for (const struct record *run = after->runs; run && run < after->runs + after->count; run++)
		for (size_t i = 0; i < run->warnings.count; i++)
			record_warn(record, run->warnings.names[i]);
	warn_of_side(record, after, "this measurement");
	if (!before)
		return;
	if (!before->last) {
		record_warn(record,
			    position->value ?
				    formatted("The baseline has no runs with %s.",
					      series_setting(position->name, position->value)) :
				    "The baseline is a sweep, which can be compared only with "
				    "another sweep.");
		return;
	}
	warn_of_side(record, before, "the baseline");
	if (before->count > 0 && after->count > 0)
		warn_of_differences(record, before, after);
}

#define ENOUGH_RATIO 1.05

static double median(const struct record *sweep, const struct row *point, const char *key)
{
	return figure_spreads(sweep, point, key).after.median;
}

/* `after` may be the machine's row. Returns NULL at the end. */
static struct row *next_success(const struct record *sweep, const struct row *after)
{
	struct row *point = record_next(sweep, sweep->rows, after, SCOPE_POINT);

	while (point && !point_succeeded(point))
		point = record_next(sweep, sweep->rows, point, SCOPE_POINT);
	return point;
}

/* A later value means more of something only if the values are rising numbers. */
static bool has_rising_numbers(const struct record *sweep)
{
	double last = -INFINITY, number;

	FOR_EACH_ROW(point, sweep, SCOPE_POINT) {
		if (!parse_decimal(point->name, &number) || number <= last)
			return false;
		last = number;
	}
	return true;
}

static const char *setting(const struct record *sweep, const struct row *point)
{
	return series_setting(sweep->series.name, point->name);
}

/* The first sentence of a value's diagnosis, which is its answer. */
static const char *diagnosis_of(const struct record *sweep, const struct row *point)
{
	const char *reason = text_or(point->verdict.reason, "-"), *end = strstr(reason, ". ");

	return formatted("With %s, %c%.*s", setting(sweep, point), tolower((unsigned char)*reason),
			 end ? (int)(end - reason) - 1 : INT_MAX, reason + 1);
}

static const char *conclude(const struct record *sweep, const struct row *enough)
{
	const struct row *first = next_success(sweep, sweep->rows),
			 *next = next_success(sweep, enough);
	const char *chosen = setting(sweep, enough);

	if (!next_success(sweep, first))
		return formatted("Only %s ran to its end, so there is nothing to compare it with",
				 chosen);
	if (!has_rising_numbers(sweep))
		return formatted("%s is the first value within %.0f%% of the best time", chosen,
				 100 * (ENOUGH_RATIO - 1));
	if (next)
		return formatted("%s is enough, and more does not help", chosen);
	if (record_next(sweep, sweep->rows, enough, SCOPE_POINT))
		return formatted("%s is the fastest, but no higher value succeeded", chosen);
	return formatted("%s is the fastest, and the time was still falling there", chosen);
}

void sweep_conclude(struct record *sweep)
{
	struct row *first = next_success(sweep, sweep->rows), *enough = first;
	double best = INFINITY;

	for (struct row *point = first; point; point = next_success(sweep, point)) {
		double seconds = median(sweep, point, "interval_seconds");

		point->point.speedup =
			to_millionths(median(sweep, first, "interval_seconds") / seconds);
		best = fmin(best, seconds);
	}
	while (enough && median(sweep, enough, "interval_seconds") > ENOUGH_RATIO * best)
		enough = next_success(sweep, enough);
	sweep->enough = enough ? enough->name : NULL;
	sweep->rows[MACHINE].verdict.reason =
		record_keep(sweep, enough ? formatted("%s. %s", conclude(sweep, enough),
						      diagnosis_of(sweep, enough)) :
					    "No value ran to its end");
}

/* `before` is NULL unless it is a comparison. */
static void add_figures(struct record *record, size_t subject, const struct series *before,
			const struct series *after)
{
	enum scope scope = record->rows[subject].scope;
	const char *phase = scope == SCOPE_PHASE ? record->rows[subject].name : NULL;
	const struct record *typical = series_typical_run(after);
	const struct row *judged = typical ? summary_find_phase(typical, phase) : NULL;

	if (judged) {
		record->rows[subject].verdict = judged->verdict;
		row_keep_texts(&record->rows[subject], &record->texts);
	}
	FOR_EACH_FIELD_OF(field, phase ? SCOPE_PHASE : SCOPE_MACHINE) {
		struct row row = row_of(figure_scope_below(scope), subject);

		if (!field_is_figure(field))
			continue;
		row.name = field->key;
		row.series = series_figure(before, after, phase, field->key);
		if (!isnan(row.series.before.mean) || !isnan(row.series.after.mean) ||
		    (field->presence != FIELD_OMITTED && !field->beside))
			record_add_copy(record, &row);
	}
}

static void list_phases(const struct series *series, struct name_list *phases)
{
	for (size_t i = 0; series && i < series->count; i++)
		FOR_EACH_ROW(phase, &series->runs[i], SCOPE_PHASE)
			if (phases->count <= PHASE_LIMIT)
				name_list_add_once(phases, phase->name);
}

static void add_whole_and_phases(struct record *record, const struct series *before,
				 const struct series *after)
{
	struct name_list phases = { 0 };

	record->runs = (int64_t)after->count;
	record->lists |= SCOPE_BIT(SCOPE_PHASE);
	add_figures(record, MACHINE, before, after);
	list_phases(after, &phases);
	list_phases(before, &phases);
	for (size_t i = 0; i < phases.count; i++) {
		record_add_row(record, SCOPE_PHASE, MACHINE)->name =
			record_keep(record, phases.names[i]);
		add_figures(record, record->row_count - 1, before, after);
	}
	name_list_free(&phases);
}

static void add_point(struct record *record, const struct series *before,
		      const struct series *after)
{
	struct row *point = record_add_row(record, SCOPE_POINT, MACHINE);

	point->name = record_keep(record, after->last->series.value);
	point->point.runs = (int64_t)after->count;
	for (size_t i = 0; i < after->count; i++)
		point->point.left_running =
			MAX(point->point.left_running, after->runs[i].summary.left_running);
	if (after->failures > 0)
		point->point.exit_status = after->last->summary.exit_status;
	add_figures(record, record->row_count - 1, before, after);
}

static void note_labels(struct record *record, const struct series *series)
{
	struct flow *flow = &record->rows[MACHINE].flow;

	if (series && series->count > 0) {
		record->rows[MACHINE].limit = series->runs[series->count - 1].rows[MACHINE].limit;
		row_keep_texts(&record->rows[MACHINE], &record->texts);
	}
	flow->quality = MAX(flow->quality, series_worst_quality(series));
	for (size_t i = 0; series && i < series->count; i++)
		if (series->runs[i].run.synthetic == FLAG_TRUE)
			record->run.synthetic = FLAG_TRUE;
}

static void add_job(const struct series *before, const struct series *after, void *result)
{
	struct record *record = result;

	if (after->last->series.value)
		add_point(record, before, after);
	else
		add_whole_and_phases(record, before, after);
	note_labels(record, before);
	note_labels(record, after);
	series_warn(record, before, after);
}

static void fill(struct record *record, enum record_type type, const struct selection *before,
		 const struct selection *after)
{
	const struct record *last = &after->summaries[after->count - 1];
	const struct run *run = &last->run;

	record_init(record, type);
	record->time_us = last->time_us;
	record->run = (struct run){ NULL,
				    record_keep(record, run->host),
				    record_keep(record, run->platform),
				    record_keep(record, run->source),
				    run->synthetic,
				    name_list_copy(&run->command) };
	record->series.name = record_keep(record, last->series.name);
	record->rows[MACHINE].flow.quality = QUALITY_EXACT;
	series_for_each_job(before, after, add_job, record);
}

void results_write(const struct selection *selection, struct record *result)
{
	fill(result, selection->summaries->series.name ? RECORD_SWEEP : RECORD_RUNS, NULL,
	     selection);
	if (result->type == RECORD_SWEEP)
		sweep_conclude(result);
}

static struct chosen_runs describe(struct record *comparison, const struct selection *selection)
{
	const struct record *first = selection->summaries;

	return (struct chosen_runs){ record_start_us(first),
				     record_keep(comparison,
						 name_list_join(&first->run.command, " ")),
				     (int64_t)selection->other_runs };
}

void results_compare(const struct selection *before, const struct selection *after,
		     struct record *comparison)
{
	fill(comparison, RECORD_COMPARISON, before, after);
	comparison->before = describe(comparison, before);
	comparison->after = describe(comparison, after);
}

struct result_filter {
	struct consumer consumer;
	struct consumer *next;
	struct record *held; /* held back until we know whether a result follows */
	size_t count;
	struct name_list warned; /* warnings already given for the current result */
};

static void give(struct result_filter *result_filter, struct record *record)
{
	if (record->type == RECORD_SUMMARY)
		name_list_free(&result_filter->warned);
	for (size_t i = 0; i < result_filter->warned.count; i++)
		name_list_remove(&record->warnings, result_filter->warned.names[i]);
	for (size_t i = 0; i < record->warnings.count; i++)
		name_list_add(&result_filter->warned, record->warnings.names[i]);
	result_filter->next->take(result_filter->next, record);
}

static void give_all(struct result_filter *result_filter)
{
	for (size_t i = 0; i < result_filter->count; i++) {
		give(result_filter, &result_filter->held[i]);
		record_free(&result_filter->held[i]);
	}
	result_filter->count = 0;
	name_list_free(&result_filter->warned);
}

/*
 * The number of held records that the result does not sum up. A series from version 1.1 has no id.
 */
static size_t count_unrelated(const struct result_filter *result_filter,
			      const struct record *result)
{
	const struct record *last = &result_filter->held[result_filter->count - 1];
	uint64_t runs = (uint64_t)result->runs + record_is_failed_run(last);

	return result->type == RECORD_RUNS && !last->series.id && runs < result_filter->count ?
		       result_filter->count - (size_t)runs :
		       0;
}

/* Only a run's own summary says who was reading, and only a sweep's table which value is enough. */
static bool is_worth_keeping(const struct record *record, const struct record *result,
			     bool is_last_run)
{
	if (record->type == RECORD_SUMMARY)
		return is_last_run && !result->series.name &&
		       (record_lists(record, SCOPE_PROCESS) || record_lists(record, SCOPE_GROUP));
	return record->type != RECORD_RUNS || result->type != RECORD_COMPARISON;
}

static void drop_summed_up(struct result_filter *result_filter, const struct record *result)
{
	size_t kept = result_filter->count ? count_unrelated(result_filter, result) : 0;

	for (size_t i = kept; i < result_filter->count; i++) {
		struct record *record = &result_filter->held[i];

		if (is_worth_keeping(record, result,
				     i + 1 == result_filter->count ||
					     record[1].type != RECORD_SUMMARY))
			result_filter->held[kept++] = *record;
		else
			record_free(record);
	}
	result_filter->count = kept;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct result_filter *result_filter = (struct result_filter *)consumer;
	const struct record *last =
		result_filter->count ? &result_filter->held[result_filter->count - 1] : NULL;

	if (!record_is(record, OF_SUMMARIES | OF_SERIES)) {
		result_filter->next->take(result_filter->next, record);
		return;
	}
	if (record->type != RECORD_SUMMARY)
		drop_summed_up(result_filter, record);
	else if (last &&
		 (last->type != RECORD_SUMMARY || !text_equals(last->series.id, record->series.id)))
		give_all(result_filter);
	record_copy(APPEND(result_filter->held, result_filter->count), record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct result_filter *result_filter = (struct result_filter *)consumer;

	give_all(result_filter);
	consumer_finish(result_filter->next, ending);
	free(result_filter->held);
	free(result_filter);
}

struct consumer *result_filter_open(struct consumer *next)
{
	struct result_filter *result_filter = memory_zeroed(1, sizeof *result_filter);

	*result_filter = (struct result_filter){ { take, .finish = finish }, .next = next };
	return &result_filter->consumer;
}
