#include "analysis/results.h"

#include <stdlib.h>

#include "analysis/conditions.h"
#include "base/memory.h"
#include "base/text.h"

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
		record->rows[subject].score_unit = judged->score_unit;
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
	for (const struct record *run = after->runs; run && run < after->runs + after->count; run++)
		for (size_t i = 0; i < run->warnings.count; i++)
			record_warn(record, run->warnings.names[i]);
	conditions_warn(record, before, after);
}

static void fill(struct record *record, enum record_type type, const struct selection *before,
		 const struct selection *after)
{
	const struct record *last = &after->summaries[after->count - 1];

	record_init(record, type);
	record->time_us = last->time_us;
	record->run = last->run;
	record->run.id = NULL;
	record->run.command = name_list_copy(&last->run.command);
	record->series.name = last->series.name;
	record_keep_texts(record);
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

/* Smaller changes are not worth a row, and those under the second are not worth a word. */
#define NOTABLE_CHANGE 0.05
#define LEAST_CHANGE 0.02

/* Records of version 1.1 have only the mean. */
double comparison_change(const struct series_part *figure)
{
	return isnan(figure->after.median) ? figure->change : figure->median_change;
}

const char *comparison_judgement(const struct row *figure)
{
	const struct series_part *sides = &figure->series;
	enum flag significant =
		isnan(sides->after.median) ? sides->significant : sides->median_significant;
	bool is_worse = (comparison_change(sides) < 0) ==
			figure_is(figure->name, "@(score|page_hit_ratio|probe_*_per_second)");

	if (isnan(sides->before.mean + sides->after.mean))
		return "";
	if (fabs(comparison_change(sides)) < LEAST_CHANGE)
		return "same";
	if (significant == FLAG_FALSE)
		return "noise";
	return formatted("%s%s", is_worse ? "worse" : "better",
			 significant == FLAG_TRUE ? "" : " (few runs)");
}

/*
 * The figure if it is on both sides, and says something there. An amount does not if the work is
 * not fixed, as with a score or without a COMMAND.
 */
static const struct row *telling_figure(const struct record *comparison, const struct row *subject,
					const struct figure_name *name)
{
	const struct row *figure = figure_find(comparison, subject, name->key);

	if (!figure || isnan(figure->series.before.mean + figure->series.after.mean))
		return NULL;
	if (comparison->run.command.count > 0 && !figure_find(comparison, subject, "score"))
		return figure;
	return figure_is(name->key, "@(*_bytes|interval_seconds)") ||
			       (comparison->run.command.count > 0 && name->family == 'r' &&
				!figure_is(name->key, FIGURES_BY_SCORE)) ?
		       NULL :
		       figure;
}

const struct row *comparison_shown(const struct record *comparison, const struct row *subject,
				   const struct figure_name *name)
{
	const struct row *figure = figure_find(comparison, subject, name->key);
	bool leads = name->family == (comparison->run.command.count > 0 ? 't' : 'r');
	double change, change_of_run;

	if (figure && figure->series.is_gated == FLAG_TRUE)
		return figure;
	for (const struct figure_name *earlier = figure_names; earlier < name; earlier++)
		if (earlier->family == name->family && telling_figure(comparison, subject, earlier))
			return NULL;
	if (!figure || !name->family || !telling_figure(comparison, subject, name))
		return NULL;
	change = comparison_change(&figure->series);
	change_of_run = figure_spreads(comparison, comparison->rows, name->key).median_change;
	if (leads && subject->scope != SCOPE_PHASE)
		return figure;
	return fabs(change) < NOTABLE_CHANGE || figure->series.median_significant == FLAG_FALSE ||
			       (subject->scope == SCOPE_PHASE &&
				fabs(change - change_of_run) < LEAST_CHANGE) ?
		       NULL :
		       figure;
}

struct result_filter {
	struct consumer consumer;
	struct consumer *next;
	bool has_charts;
	struct record *held; /* held back until we know whether a result follows */
	size_t count;
};

static void give_all(struct result_filter *result_filter)
{
	struct name_list warned = { 0 }; /* warnings already given for the current result */

	for (size_t n = 0; n < result_filter->count; n++) {
		struct record *record = &result_filter->held[n];

		if (record->type == RECORD_SUMMARY)
			name_list_free(&warned);
		for (size_t i = 0; i < warned.count; i++)
			name_list_remove(&record->warnings, warned.names[i]);
		for (size_t i = 0; i < record->warnings.count; i++)
			name_list_add(&warned, record->warnings.names[i]);
		result_filter->next->take(result_filter->next, record);
		record_free(record);
	}
	result_filter->count = 0;
	name_list_free(&warned);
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

/*
 * Only a run's own summary has charts and says who was reading, and only a sweep's table says which
 * value is enough.
 */
static bool is_worth_keeping(const struct record *record, const struct record *result,
			     bool is_last_run, bool has_charts)
{
	if (record->type != RECORD_SUMMARY)
		return record->type != RECORD_RUNS || result->type != RECORD_COMPARISON;
	return is_last_run && !result->series.name &&
	       (has_charts || record_lists(record, SCOPE_PROCESS) ||
		record_lists(record, SCOPE_GROUP));
}

static void drop_summed_up(struct result_filter *result_filter, const struct record *result)
{
	size_t kept = result_filter->count ? count_unrelated(result_filter, result) : 0;

	for (size_t i = kept; i < result_filter->count; i++) {
		struct record *record = &result_filter->held[i];

		if (is_worth_keeping(record, result,
				     i + 1 == result_filter->count ||
					     record[1].type != RECORD_SUMMARY,
				     result_filter->has_charts))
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

struct consumer *result_filter_open(struct consumer *next, bool has_charts)
{
	struct result_filter *result_filter = memory_zeroed(1, sizeof *result_filter);

	*result_filter = (struct result_filter){ { take, .finish = finish },
						 .next = next,
						 .has_charts = has_charts };
	return &result_filter->consumer;
}
