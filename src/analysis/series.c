#include "analysis/series.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"

static void add_summary(struct run_log *log, const struct record *summary)
{
	struct record head = *summary, *kept = APPEND(log->summaries, log->count);

	head.row_count = 1;
	head.timeline = NULL;
	record_copy(kept, &head);
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		record_add_copy(kept, phase);
}

/*
 * Version 1.1 marked a series only by the record that follows it. A failed run was always the last
 * of its series.
 */
static void label_series(struct run_log *log, const struct record *runs)
{
	const char *id = formatted("%zu", log->count);
	int64_t all;

	if (log->count == 0 || runs->runs == UNKNOWN)
		return;
	all = count_add(runs->runs, record_is_failed_run(&log->summaries[log->count - 1]));
	for (size_t back = 0; back < log->count && (int64_t)back < all; back++) {
		struct record *summary = &log->summaries[log->count - 1 - back];

		if (summary->series.id || !record_ends_command(summary))
			return;
		summary->series.id = record_keep(summary, id);
		summary->series.run = all - (int64_t)back;
		summary->series.runs = all;
	}
}

void run_log_add(struct run_log *log, const struct record *record)
{
	if (record->type == RECORD_SUMMARY)
		add_summary(log, record);
	if (record->type == RECORD_RUNS)
		label_series(log, record);
	/* Damage to the name of a type leaves valid JSON. */
	if (record->type == RECORD_UNKNOWN && strstr(record->line, "\"interval_seconds\""))
		text_replace(&log->loss,
			     "a record of an unknown type has measurements in it. The recording is "
			     "damaged, or needs a newer imctop");
}

void run_log_free(struct run_log *log)
{
	for (size_t i = 0; i < log->count; i++)
		record_free(&log->summaries[i]);
	free(log->summaries);
	free(log->loss);
}

static bool have_same_words(const struct record *a, const struct record *b)
{
	const struct name_list *first = &a->run.command, *second = &b->run.command;

	for (size_t i = 0; i < first->count && i < second->count; i++)
		if (strcmp(first->names[i], second->names[i]) != 0)
			return false;
	return first->count == second->count;
}

static bool are_same_job(const struct record *a, const struct record *b)
{
	return text_equals(a->series.name, b->series.name) &&
	       text_equals(a->series.value, b->series.value) && have_same_words(a, b);
}

/* The command line of a sweep may differ from value to value. */
static bool are_different_jobs(const struct record *a, const struct record *b)
{
	return !text_equals(a->series.name, b->series.name) ||
	       (text_equals(a->series.value, b->series.value) && !have_same_words(a, b));
}

/* Whether `relation` holds between any job of the selection and the summary. */
static bool holds_for_any(const struct selection *selection, const struct record *summary,
			  bool (*relation)(const struct record *, const struct record *))
{
	const struct record *own = selection->summaries;

	for (size_t i = 0; i < selection->count; i++)
		if ((i == 0 || own[i].series.point != own[i - 1].series.point) &&
		    relation(&own[i], summary))
			return true;
	return false;
}

/* Also checks the order, so that a series that appears twice in a file counts as two series. */
static bool precedes_in_series(const struct series_position *a, const struct series_position *b)
{
	return text_equals(a->id, b->id) &&
	       (a->point != b->point ? a->point < b->point : a->run < b->run);
}

/*
 * Finds the first run that belongs with `last`: the start of its series or, for single runs, the
 * first one after the last series of their COMMAND.
 */
static size_t find_first(const struct run_log *log, size_t last)
{
	size_t first = last;

	for (size_t i = last; i-- > 0;) {
		const struct record *earlier = &log->summaries[i], *later = &log->summaries[first];
		bool is_single = !later->series.id;

		if (!record_ends_command(earlier) || (is_single && !are_same_job(earlier, later)))
			continue;
		if (is_single && earlier->series.id)
			break;
		if (!is_single && !precedes_in_series(&earlier->series, &later->series))
			break;
		first = i;
	}
	return first;
}

/*
 * Selects the runs that belong with `last`. Stray samples count only if they follow the first of
 * those runs.
 */
static struct selection select_up_to(const struct run_log *log, size_t last)
{
	const struct record *model = &log->summaries[last];
	struct selection selection = { .log = log };
	size_t first = find_first(log, last);

	for (size_t i = 0; i < log->count; i++) {
		const struct record *summary = &log->summaries[i];

		if (!record_ends_command(summary))
			selection.has_strays |= i > first;
		else if (i >= first && i <= last &&
			 (model->series.id || are_same_job(summary, model)))
			*APPEND(selection.summaries, selection.count) = *summary;
		else
			selection.other_runs++;
	}
	return selection;
}

static struct selection select_latest(const struct run_log *log)
{
	struct selection selection = { .log = log };

	for (size_t i = log->count; i-- > 0;) {
		if (!record_ends_command(&log->summaries[i]))
			continue;
		if (selection.count == 0)
			selection = select_up_to(log, i);
		selection.is_ambiguous |=
			holds_for_any(&selection, &log->summaries[i], are_different_jobs);
	}
	if (selection.count > 0)
		return selection;
	return (struct selection){ .log = log,
				   memory_copy(log->summaries, log->count, sizeof *log->summaries),
				   log->count };
}

struct selection run_log_select_latest(const struct run_log *log)
{
	struct selection selection = select_latest(log);

	selection.has_strays = selection.count + selection.other_runs < log->count;
	return selection;
}

static size_t end_of_series(const struct run_log *log, size_t index)
{
	const struct record *all = log->summaries;

	while (index + 1 < log->count && all[index].series.id &&
	       precedes_in_series(&all[index].series, &all[index + 1].series))
		index++;
	return index;
}

struct selection run_log_select_baseline(const struct run_log *log, const struct selection *after)
{
	for (size_t i = log->count; i-- > 0;)
		if (record_ends_command(&log->summaries[i]) &&
		    holds_for_any(after, &log->summaries[i], are_same_job))
			return select_up_to(log, end_of_series(log, i));
	/* Another command can stand in only if the baseline has no third. */
	return select_latest(log);
}

#define SIGNIFICANCE 0.05
/* Beyond this value of t, the p-value is under 1% even with one degree of freedom. */
#define LARGEST_T 100

/*
 * An outlier differs from the median by more than LARGE_SHARE of the median, and also by more than
 * FAR_DEVIATIONS median absolute deviations.
 */
#define LARGE_SHARE 0.25
#define FAR_DEVIATIONS 5

enum { STEPS = 2000, ENOUGH_RUNS = 3 };

/* The figure's value in each run. One unknown value makes all statistics unknown. */
struct values {
	double *each;
	size_t count;
};

/*
 * The statistics of the values within `reach` of `middle`, except the median. Welford's method
 * gives equal values a deviation of exactly 0.
 */
static struct spread spread_within(struct values values, double middle, double reach)
{
	struct spread spread = { .stddev = NAN, .min = NAN, .max = NAN, .median = NAN };
	double squares = 0;

	for (size_t i = 0; i < values.count; i++) {
		double value = values.each[i], deviation = value - spread.mean;

		if (value < middle - reach || value > middle + reach)
			continue;
		spread.min = fmin(spread.min, value);
		spread.max = fmax(spread.max, value);
		spread.mean += deviation / (double)++spread.runs;
		squares += deviation * (value - spread.mean);
	}
	if (spread.runs == 0 || isnan(spread.mean))
		spread.mean = spread.min = spread.max = NAN;
	else if (spread.runs > 1)
		spread.stddev = sqrt(squares / (double)(spread.runs - 1));
	return spread;
}

static double median_distance(struct values values, double from)
{
	double *distances = memory_zeroed(values.count, sizeof *distances), median;

	for (size_t i = 0; i < values.count; i++)
		distances[i] = fabs(values.each[i] - from);
	median = median_of(distances, values.count);
	free(distances);
	return median;
}

static struct spread spread_of(struct values values)
{
	struct spread spread = spread_within(values, 0, INFINITY);

	if (!isnan(spread.mean))
		spread.median = median_distance(values, 0); /* no figure is below 0 */
	return spread;
}

static struct spread spread_without_outliers(struct values values)
{
	struct spread all = spread_of(values);

	if (values.count < ENOUGH_RUNS || isnan(all.median))
		return all;
	return spread_within(values, all.median,
			     fmax(LARGE_SHARE * all.median,
				  FAR_DEVIATIONS * median_distance(values, all.median)));
}

/*
 * The chance that Student's t lies between -t and t. With t = sqrt(freedom) tan(x), the density
 * becomes a power of cos(x), which the midpoint rule integrates well.
 */
static double within(double t, double freedom)
{
	double step = atan(t / sqrt(freedom)) / STEPS, sum = 0;

	for (int i = 0; i < STEPS; i++)
		sum += pow(cos((i + 0.5) * step), freedom - 1);
	return M_2_SQRTPI * exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) * sum * step;
}

double welch_p_value(const struct spread *a, const struct spread *b)
{
	double gap = fabs(a->mean - b->mean), first = a->stddev * a->stddev / (double)a->runs;
	double second = b->stddev * b->stddev / (double)b->runs, both = first + second;

	if (isnan(both))
		return NAN;
	if (both == 0)
		return gap == 0;
	return 1 - within(fmin(gap / sqrt(both), LARGEST_T),
			  both * both /
				  (first * first / (double)(a->runs - 1) +
				   second * second / (double)(b->runs - 1)));
}

/* Adding 0 turns -0 into 0. */
static double change_of(double before, double after)
{
	return before == after ? 0 : before > 0 ? to_billionths(after / before - 1) + 0 : NAN;
}

static enum flag significance_of(struct spread before, struct spread after)
{
	double chance = welch_p_value(&before, &after);

	return isnan(chance) ? FLAG_UNKNOWN : chance < SIGNIFICANCE ? FLAG_TRUE : FLAG_FALSE;
}

static struct series series_of(const struct selection *selection, const struct series_position *job)
{
	struct series series = { .selection = selection };

	for (size_t i = 0; i < selection->count; i++) {
		const struct record *summary = &selection->summaries[i];

		if (!text_equals(summary->series.name, job->name) ||
		    !text_equals(summary->series.value, job->value))
			continue;
		series.last = summary;
		if (record_is_failed_run(summary))
			series.failures++;
		else
			*APPEND(series.runs, series.count) = *summary;
	}
	return series;
}

void series_for_each_job(const struct selection *before, const struct selection *after,
			 job_visitor *visit, void *context)
{
	for (size_t i = 0, jobs = 0; i < after->count && jobs < SWEEP_VALUE_LIMIT; i++) {
		const struct series_position *job = &after->summaries[i].series;
		struct series earlier = { 0 }, later;

		if (i > 0 && text_equals(job->value, after->summaries[i - 1].series.value))
			continue;
		if (before)
			earlier = series_of(before, job);
		later = series_of(after, job);
		visit(before ? &earlier : NULL, &later, context);
		free(earlier.runs);
		free(later.runs);
		jobs++;
	}
}

const char *series_qualify(const struct series *series, const char *text)
{
	const struct series_position *position = series->last ? &series->last->series : NULL;

	return position && position->value ?
		       formatted("with %s, %s", series_setting(position->name, position->value),
				 text) :
		       text;
}

const struct row *summary_find_phase(const struct record *summary, const char *phase)
{
	if (!phase)
		return summary->rows;
	FOR_EACH_ROW(row, summary, SCOPE_PHASE)
		if (text_equals(row->name, phase))
			return row;
	return NULL;
}

/* Only of the runs in which the phase occurred. The caller frees the array. */
static struct values series_values(const struct series *series, const char *phase, const char *key)
{
	const struct field *field = figure_named(key, phase ? SCOPE_PHASE : SCOPE_MACHINE);
	struct values values = { 0 };

	for (size_t i = 0; series && i < series->count; i++) {
		const struct row *row = summary_find_phase(&series->runs[i], phase);

		if (row)
			*APPEND(values.each, values.count) =
				figure_of(field, &series->runs[i], row);
	}
	return values;
}

double series_median(const struct series *series, const char *key)
{
	return series_figure(NULL, series, NULL, key).after.median;
}

struct series_part series_figure(const struct series *before, const struct series *after,
				 const char *phase, const char *key)
{
	struct values earlier = series_values(before, phase, key),
		      later = series_values(after, phase, key);
	struct series_part figure = { .before = spread_of(earlier), .after = spread_of(later) };

	figure.change = change_of(figure.before.mean, figure.after.mean);
	figure.significant = significance_of(figure.before, figure.after);
	figure.median_change = change_of(figure.before.median, figure.after.median);
	figure.median_significant =
		significance_of(spread_without_outliers(earlier), spread_without_outliers(later));
	/*
	 * Call a change noise only if there were enough runs to detect a large one, and the change
	 * is not large itself.
	 */
	if (figure.median_significant == FLAG_FALSE && figure.median_change != 0 &&
	    (MIN(earlier.count, later.count) < ENOUGH_RUNS ||
	     !(fabs(figure.median_change) <= LARGE_SHARE)))
		figure.median_significant = FLAG_UNKNOWN;
	free(earlier.each);
	free(later.each);
	return figure;
}

const struct record *series_typical_run(const struct series *series)
{
	double median = series_median(series, "interval_seconds");
	const struct record *typical = NULL;

	for (size_t i = 0; i < series->count; i++)
		if (!typical || fabs(series->runs[i].interval_seconds - median) <=
					fabs(typical->interval_seconds - median))
			typical = &series->runs[i];
	return typical;
}

enum quality series_worst_quality(const struct series *series)
{
	enum quality worst = QUALITY_EXACT;

	for (size_t i = 0; series && i < series->count; i++)
		worst = MAX(worst, series->runs[i].rows[MACHINE].flow.quality);
	return worst;
}
