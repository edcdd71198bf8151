#include "analysis/series.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/contention.h"
#include "analysis/phases.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/figure.h"

#define UNLIKE_LENGTH 0.05

struct subject {
	char *phase;			     /* NULL for the whole run */
	struct moments figures[FIELD_LIMIT]; /* in the order of their fields */
};

static struct subject *find(const struct series *series, const char *phase)
{
	for (size_t i = 0; series && i < series->subject_count; i++)
		if (text_equals(series->subjects[i].phase, phase))
			return &series->subjects[i];
	return NULL;
}

static void add_row(struct series *series, const struct record *summary, const struct row *row)
{
	struct subject *subject = find(series, row->name);
	size_t i = 0;

	if (!subject && series->subject_count > PHASE_LIMIT)
		return;
	if (!subject) {
		subject = APPEND(series->subjects, series->subject_count);
		text_replace(&subject->phase, row->name);
	}
	FOR_EACH_FIELD_OF(field, row->scope)
	if (field_is_figure(field))
		moments_add(&subject->figures[i++], figure_of(field, summary, row));
}

static bool is_same_job(const struct run *a, const struct run *b)
{
	return text_equals(a->host, b->host) && text_equals(a->source, b->source) &&
	       a->synthetic == b->synthetic &&
	       text_equals(name_list_join(&a->command, "\n"), name_list_join(&b->command, "\n"));
}

void series_add(struct series *series, const struct record *summary)
{
	bool has_failed =
		summary->summary.exit_status > 0 || summary->summary.stopped_early == FLAG_TRUE;
	struct record earlier;

	if (record_ends_command(summary) && !series->is_of_commands) {
		int64_t strays = series->runs;

		series_free(series);
		series->is_of_commands = true;
		series->strays = strays;
	}
	series->failures += has_failed;
	series->strays += series->is_of_commands && !record_ends_command(summary);
	if (has_failed || (series->is_of_commands && !record_ends_command(summary)))
		return;
	earlier = series->last;
	series->has_holes |= summary->summary.unrecorded_seconds > 0;
	series->is_mixed |= series->runs++ > 0 && !is_same_job(&earlier.run, &summary->run);
	series->worst = MAX(series->worst, summary->rows[MACHINE].flow.quality);
	record_copy_layout(&series->last, summary);
	for (size_t i = 0; i < earlier.warnings.count; i++)
		record_warn(&series->last, earlier.warnings.names[i]);
	if (earlier.run.synthetic == FLAG_TRUE)
		series->last.run.synthetic = FLAG_TRUE;
	record_free(&earlier);
	add_row(series, summary, summary->rows);
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		add_row(series, summary, phase);
}

static struct spread spread_of(const struct subject *subject, size_t figure)
{
	return moments_spread(subject ? &subject->figures[figure] : &(struct moments){ 0 });
}

/* Either subject may be NULL. */
static void add_figures(struct record *record, const char *phase, const struct subject *before,
			const struct subject *after)
{
	size_t parent = phase ? record->row_count : MACHINE, i = 0;

	if (phase)
		record_add_row(record, SCOPE_PHASE, MACHINE)->name = record_keep(record, phase);
	FOR_EACH_FIELD_OF(field, phase ? SCOPE_PHASE : SCOPE_MACHINE)
	{
		struct row row = row_of(phase ? SCOPE_PHASE_FIGURE : SCOPE_FIGURE, parent);

		if (!field_is_figure(field))
			continue;
		row.name = field->key;
		row.series.before = spread_of(before, i);
		row.series.after = spread_of(after, i++);
		spread_compare(&row);
		if (!isnan(row.series.before.mean) || !isnan(row.series.after.mean) ||
		    (field->presence != FIELD_OMITTED && !field->beside))
			record_add_copy(record, &row);
	}
}

static void warn_of(struct record *record, const struct series *series, const char *runs)
{
	if (series->failures > 0)
		record_warn(record, formatted("%" PRId64 " of %s failed, and %s left out.",
					      series->failures, runs,
					      series->failures == 1 ? "is" : "are"));
	if (series->strays > 0)
		record_warn(
			record,
			formatted(
				"Beside %s are samples of no finished command, which are left out.",
				runs));
	if (series->is_mixed)
		record_warn(record,
			    formatted("Among %s are different commands, hosts or sources.", runs));
}

static void fill(struct record *record, enum record_type type, const struct series *before,
		 const struct series *after)
{
	const struct run *run = &after->last.run;

	record_init(record, type);
	record->time_us = after->last.time_us;
	record->run = (struct run){ NULL,
				    record_keep(record, run->host),
				    record_keep(record, run->platform),
				    record_keep(record, run->source),
				    run->synthetic,
				    name_list_copy(&run->command) };
	record->warnings = name_list_copy(&after->last.warnings);
	record->rows[MACHINE].flow.quality = after->worst;
	record->runs = after->runs;
	record->lists |= SCOPE_BIT(SCOPE_PHASE);
	for (const struct subject *next = after->subjects;
	     next < after->subjects + after->subject_count; next++)
		add_figures(record, next->phase, find(before, next->phase), next);
	for (size_t i = 0; before && i < before->subject_count; i++)
		if (!find(after, before->subjects[i].phase))
			add_figures(record, before->subjects[i].phase, &before->subjects[i], NULL);
	warn_of(record, after, before ? "the runs after" : "the runs");
}

void series_write(const struct series *series, struct record *runs)
{
	fill(runs, RECORD_RUNS, NULL, series);
}

static void warn_if_unlike(struct record *comparison, const char *what, const char *before,
			   const char *after)
{
	if (!text_equals(before, after))
		record_warn(comparison,
			    formatted("The %s was %s before, and is %s after.", what,
				      text_or(before, "unknown"), text_or(after, "unknown")));
}

static void warn_of_conditions(struct record *comparison)
{
	const struct row *latency =
		figure_find(comparison, comparison->rows, gauges[GAUGE_PROBE_LATENCY].key);
	double before = latency ? latency->series.before.mean : NAN,
	       after = latency ? latency->series.after.mean : NAN;

	if (after / before - 1 >= SLOWED_FROM || before / after - 1 >= SLOWED_FROM)
		record_warn(
			comparison,
			formatted(
				"The two sides ran in different conditions: the probe's latency was %s before and %s after. Other work on this memory, or the command's own, may be the cause.",
				format_latency(before), format_latency(after)));
}

void series_compare(const struct series *before, const struct series *after,
		    struct record *comparison)
{
	const struct run *a = &before->last.run, *b = &after->last.run;

	fill(comparison, RECORD_COMPARISON, before, after);
	comparison->rows[MACHINE].flow.quality = MAX(before->worst, after->worst);
	if (a->synthetic == FLAG_TRUE)
		comparison->run.synthetic = FLAG_TRUE;
	warn_of(comparison, before, "the runs before");
	if ((!before->is_of_commands || !after->is_of_commands) &&
	    fabs(figure_find(comparison, comparison->rows, "interval_seconds")->series.change) >
		    UNLIKE_LENGTH)
		record_warn(
			comparison,
			"Not both sides are of a finished command, and their lengths differ: compare rates, and not bytes.");
	warn_of_conditions(comparison);
	warn_if_unlike(comparison, "host", a->host, b->host);
	warn_if_unlike(comparison, "source", a->source, b->source);
	warn_if_unlike(comparison, "quality", quality_names[before->worst],
		       quality_names[after->worst]);
	warn_if_unlike(comparison, "traffic", a->synthetic == FLAG_TRUE ? "synthetic" : "real",
		       b->synthetic == FLAG_TRUE ? "synthetic" : "real");
}

void series_free(struct series *series)
{
	for (size_t i = 0; i < series->subject_count; i++)
		free(series->subjects[i].phase);
	free(series->subjects);
	record_free(&series->last);
	*series = (struct series){ 0 };
}
