#include "output/series_text.h"

#include <inttypes.h>

#include "analysis/phases.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/figure.h"
#include "output/summary_text.h"

/* JSON and CSV have the rest. */
static const struct shown {
	const char *key;
	const char *name;
	bool of_phases;
} shown[] = {
	{ "interval_seconds", "time", true },
	{ "read_bytes", "read", false },
	{ "write_bytes", "written", false },
	{ "total_bytes", "total", true },
	{ "net_total_bytes", "net total", false },
	{ "total_bytes_per_second", "mean rate", true },
	{ "max_bytes_per_second", "highest", false },
	{ "utilization", "of the peak", false },
	{ "near_limit_seconds", "near the limit", false },
	{ "read_latency_seconds", "read latency", false },
	{ "dram_watts", "DRAM power", false },
	{ "probe_latency_seconds", "latency", true },
	{ "probe_bytes_per_second", "one core reads", false },
};

static const char *with_noise(const char *key, const struct spread *spread, enum unit unit)
{
	return formatted("%12s %-7s", figure_format(key, spread->mean, unit),
			 spread->stddev >= 0 && spread->mean > 0 ?
				 formatted("+-%s", format_percent(spread->stddev / spread->mean)) :
				 "");
}

static void put_figure(const struct record *record, const struct row *figure, const char *name,
		       enum unit unit, struct buffer *out)
{
	static const char *const judgements[] = {
		[FLAG_UNKNOWN] = "", [FLAG_FALSE] = "  noise", [FLAG_TRUE] = "  significant"
	};
	const char *key = figure->name;
	const struct spread *after = &figure->series.after;

	if (record->type == RECORD_RUNS)
		buffer_printf(out, "  %-16s %13s %13s %13s %13s\n", name,
			      figure_format(key, after->mean, unit),
			      figure_format(key, after->stddev, unit),
			      figure_format(key, after->min, unit),
			      figure_format(key, after->max, unit));
	else
		buffer_printf(
			out, "  %-14s %s %s %7s%s\n", name,
			with_noise(key, &figure->series.before, unit), with_noise(key, after, unit),
			isnan(figure->series.change) ?
				"-" :
				formatted("%+.1f%%", round(figure->series.change * 1e3) / 10 + 0),
			figure->series.change == 0 ? "" : judgements[figure->series.significant]);
}

static void put_figures(const struct record *record, const struct row *subject, enum unit unit,
			struct buffer *out)
{
	bool is_phase = subject->scope == SCOPE_PHASE;

	for (const struct shown *next = shown; next < shown + COUNT_OF(shown); next++) {
		const struct row *figure = figure_find(record, subject, next->key);

		if (figure && (next->of_phases || !is_phase) &&
		    !isnan(figure_add(figure->series.before.mean, figure->series.after.mean)))
			put_figure(record, figure,
				   formatted("%s%s", is_phase ? "  " : "", next->name), unit, out);
	}
}

static double seconds_of(const struct record *record, const struct row *subject)
{
	const struct row *time = figure_find(record, subject, "interval_seconds");

	return time ? fmax(time->series.before.mean, time->series.after.mean) : NAN;
}

static const char *count_runs(int64_t runs)
{
	return formatted("%s run%s", format_count(runs), runs == 1 ? "" : "s");
}

void series_write_text(const struct record *record, enum unit unit, struct buffer *out)
{
	const struct row *first = record_next(record, record->rows, record->rows, SCOPE_FIGURE);
	enum quality quality = record->rows[MACHINE].flow.quality;
	const char *title = formatted("%s%s", summary_subject(record),
				      quality == QUALITY_EXACT || quality == QUALITY_ESTIMATED ||
						      record_is_probe_only(record) ?
					      "" :
					      formatted(" (%s)", quality_names[quality]));

	if (!first)
		return;
	if (record->type == RECORD_RUNS)
		buffer_printf(out, "\n%s over %s\n\n  %-16s %13s %13s %13s %13s\n", title,
			      count_runs(first->series.after.runs), "", "mean", "deviation",
			      "least", "most");
	else
		buffer_printf(out, "\n%s, %s before and %s after\n\n  %-14s %12s %20s %15s\n",
			      title, count_runs(first->series.before.runs),
			      count_runs(first->series.after.runs), "", "before", "after",
			      "change");
	put_figures(record, record->rows, unit, out);
	FOR_EACH_ROW(phase, record, SCOPE_PHASE) {
		if (phase_is_trivial(phase->name,
				     seconds_of(record, phase) / seconds_of(record, record->rows)))
			continue;
		buffer_printf(out, "  phase %s\n", printable(phase->name));
		put_figures(record, phase, unit, out);
	}
	if (record->type == RECORD_COMPARISON)
		buffer_puts(
			out,
			first->series.before.runs > 1 && first->series.after.runs > 1 ?
				"\n  +- is the standard deviation; significant is by Welch's t-test at 95%.\n" :
				"\n  One run cannot tell a change from noise: give both sides --runs 5.\n");
	for (size_t i = 0; i < record->warnings.count; i++)
		buffer_printf(out, "  Warning: %s\n", printable(record->warnings.names[i]));
}
