#include "analysis/series_warnings.h"

#include <stdlib.h>

#include "analysis/contention.h"
#include "analysis/idle.h"
#include "base/memory.h"
#include "base/text.h"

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
	const struct series_place *place = &series->last->series;
	const char *job = place->value ? formatted("%s with %s", side,
						   series_setting(place->name, place->value)) :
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

void series_warn(struct record *record, const struct series *before, const struct series *after)
{
	const struct series_place *place = &after->last->series;

	for (const struct record *run = after->runs; run && run < after->runs + after->count; run++)
		for (size_t i = 0; i < run->warnings.count; i++)
			record_warn(record, run->warnings.names[i]);
	warn_of_side(record, after, "this measurement");
	if (!before)
		return;
	if (!before->last) {
		record_warn(record,
			    place->value ?
				    formatted("The baseline has no runs with %s.",
					      series_setting(place->name, place->value)) :
				    "The baseline is a sweep, which can be compared only with "
				    "another sweep.");
		return;
	}
	warn_of_side(record, before, "the baseline");
	if (before->count > 0 && after->count > 0)
		warn_of_differences(record, before, after);
}
