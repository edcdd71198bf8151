#include "analysis/results.h"

#include "analysis/phases.h"
#include "analysis/series_warnings.h"
#include "analysis/sweep.h"
#include "base/compare.h"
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
