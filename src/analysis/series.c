#include "analysis/series.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"

#define UNLIKE_LENGTH 0.01

static struct series series_of(const struct selection *selection, const struct series_place *job)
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
		const struct series_place *job = &after->summaries[i].series;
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

const struct row *summary_find_phase(const struct record *summary, const char *phase)
{
	if (!phase)
		return summary->rows;
	FOR_EACH_ROW(row, summary, SCOPE_PHASE)
		if (text_equals(row->name, phase))
			return row;
	return NULL;
}

struct values series_values(const struct series *series, const char *phase, const char *key)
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

double series_median(const struct series *series, const char *phase, const char *key)
{
	return series_figure(NULL, series, phase, key).after.median;
}

struct series_part series_figure(const struct series *before, const struct series *after,
				 const char *phase, const char *key)
{
	struct values earlier = series_values(before, phase, key),
		      later = series_values(after, phase, key);
	struct series_part figure = spread_compare(earlier, later);

	free(earlier.each);
	free(later.each);
	return figure;
}

const struct record *series_typical_run(const struct series *series)
{
	double median = series_median(series, NULL, "interval_seconds");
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

bool series_is_mixed(const struct series *series)
{
	for (size_t i = 1; i < series->count; i++)
		if (!text_equals(series->runs[i].run.host, series->runs->run.host) ||
		    !summaries_count_alike(&series->runs[i], series->runs))
			return true;
	return false;
}

bool series_differ_in_length(const struct series *before, const struct series *after)
{
	return !(record_ends_command(before->last) && record_ends_command(after->last)) &&
	       fabs(series_figure(before, after, NULL, "interval_seconds").median_change) >
		       UNLIKE_LENGTH;
}

const char *summary_describe_traffic(const struct record *summary)
{
	const struct run *run = &summary->run;

	return formatted("%s traffic of the %s, from %s on %s",
			 run->synthetic == FLAG_TRUE ? "synthetic" : "real",
			 summary->counts_only_command == FLAG_TRUE ? "command alone" :
								     "whole machine",
			 text_or(run->source, "an unknown source"),
			 text_or(run->platform, "an unknown platform"));
}

/* perf and mmio read the same counters, and each kind of estimate sees something else. */
bool summaries_count_alike(const struct record *a, const struct record *b)
{
	bool are_both_counted = !record_is_estimate(a) && !record_is_estimate(b) &&
				record_is_probe_only(a) == record_is_probe_only(b);

	return (are_both_counted || text_equals(a->run.source, b->run.source)) &&
	       text_equals(a->run.platform, b->run.platform) &&
	       (a->run.synthetic == FLAG_TRUE) == (b->run.synthetic == FLAG_TRUE) &&
	       (a->counts_only_command == FLAG_TRUE) == (b->counts_only_command == FLAG_TRUE);
}
