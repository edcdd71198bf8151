/* The body of the report on a series, a sweep or a comparison. */
#include "analysis/sweep.h"
#include "analysis/verdict.h"
#include "base/compare.h"
#include "base/text.h"
#include "model/figure.h"
#include "report/report.h"
#include "report/series_charts.h"

#define LEAST_CHANGE_SHOWN 0.0005

enum { COMMAND_LETTERS = 200 };

static double change_of(const struct series_part *figure)
{
	return isnan(figure->after.median) ? figure->change : figure->median_change;
}

const char *series_change_text(const struct series_part *figure)
{
	return isnan(change_of(figure)) ?
		       "-" :
		       formatted("%+.1f%%", round(change_of(figure) * 1e3) / 10 + 0);
}

const char *series_judgement(const struct series_part *figure)
{
	static const char *const words[] = {
		[FLAG_UNKNOWN] = "too few runs", [FLAG_FALSE] = "noise", [FLAG_TRUE] = "significant"
	};

	if (fabs(change_of(figure)) < LEAST_CHANGE_SHOWN ||
	    isnan(figure->before.mean + figure->after.mean))
		return "";
	return words[isnan(figure->after.median) ? figure->significant :
						   figure->median_significant];
}

static const char *noise_of(const struct spread *spread)
{
	return spread->stddev >= 0 && spread->mean > 0 ?
		       formatted("+-%s", format_percent(spread->stddev / spread->mean)) :
		       "";
}

static void add_figure(struct table *table, const struct record *record, const struct row *figure,
		       const char *name, enum unit unit)
{
	const struct spread *before = &figure->series.before, *after = &figure->series.after;
	const char *key = figure->name;

	if (record->type == RECORD_RUNS)
		TABLE_ROW(table, name, figure_format(key, after->median, unit),
			  figure_format(key, after->mean, unit),
			  figure_format(key, after->stddev, unit),
			  figure_format(key, after->min, unit),
			  figure_format(key, after->max, unit));
	else
		TABLE_ROW(table, name, figure_format(key, spread_middle(before), unit),
			  noise_of(before), figure_format(key, spread_middle(after), unit),
			  noise_of(after), series_change_text(&figure->series),
			  series_judgement(&figure->series));
}

static void add_figures(struct table *table, const struct record *record, const struct row *subject,
			enum unit unit)
{
	bool is_part = subject != record->rows;

	for (const struct figure_name *next = figure_names; next->key; next++) {
		const struct row *figure = figure_find(record, subject, next->key);

		if (figure && next->shown & (is_part ? IN_PARTS : IN_SERIES) &&
		    !isnan(figure_add(figure->series.before.mean, figure->series.after.mean)))
			add_figure(table, record, figure,
				   formatted("%s%s", is_part ? "  " : "", next->name), unit);
	}
}

static const char *failure_of(const struct row *point)
{
	if (point->point.exit_status > 0)
		return formatted("failed (%s)", format_count(point->point.exit_status));
	return point->point.left_running == FLAG_TRUE ? "unfinished" : "stopped";
}

static void fill_figures(struct table *table, const struct record *record, enum unit unit)
{
	table->left_aligned = COLUMN(6);
	if (record->type == RECORD_RUNS)
		TABLE_ROW(table, "", "median", "mean", "deviation", "lowest", "highest");
	else
		TABLE_ROW(table, "", "before", "", "after", "", "change", "");
	add_figures(table, record, record->rows, unit);
	FOR_EACH_ROW(phase, record, SCOPE_PHASE) {
		if (!report_shows_phase(record, phase))
			continue;
		TABLE_ROW(table, formatted("phase %s", phase->name));
		add_figures(table, record, phase, unit);
	}
	FOR_EACH_ROW(point, record, SCOPE_POINT) {
		TABLE_ROW(table,
			  formatted("%s%s", series_setting(record->series.name, point->name),
				    point_succeeded(point) ? "" :
							     formatted(": %s", failure_of(point))));
		if (point_succeeded(point))
			add_figures(table, record, point, unit);
	}
}

static const char *median_text(const struct record *sweep, const struct row *point, const char *key,
			       enum unit unit)
{
	return figure_format(
		key, point_succeeded(point) ? figure_spreads(sweep, point, key).after.median : NAN,
		unit);
}

static void fill_sweep(struct table *table, const struct record *sweep, enum unit unit)
{
	table->left_aligned = COLUMN(7);
	TABLE_ROW(table, text_or(sweep->series.name, ""), "time", "speed-up", "bytes", "rate",
		  "%peak", "latency", "verdict");
	FOR_EACH_ROW(point, sweep, SCOPE_POINT)
		TABLE_ROW(table, point->name, median_text(sweep, point, "interval_seconds", unit),
			  isfinite(point->point.speedup) ?
				  formatted("%.2fx", point->point.speedup) :
				  "-",
			  median_text(sweep, point, "total_bytes", unit),
			  median_text(sweep, point, "total_bytes_per_second", unit),
			  median_text(sweep, point, "utilization", unit),
			  median_text(sweep, point, "probe_latency_seconds", unit),
			  point_succeeded(point) ? text_or(verdict_headline(&point->verdict), "-") :
						   failure_of(point));
}

/* The number of runs. In a sweep, the highest number for any value. */
static int64_t runs_of(const struct record *record, bool is_before)
{
	int64_t runs = 0;

	for (const struct row *row = record->rows; row < record->rows + record->row_count; row++)
		if (scopes[row->scope].is_keyed)
			runs = MAX(runs,
				   is_before ? row->series.before.runs : row->series.after.runs);
	return runs;
}

static const char *count_runs(int64_t runs)
{
	return formatted("%s run%s", format_count(runs), text_plural((size_t)runs));
}

const char *series_extent(const struct record *record)
{
	const char *each = record->series.name ?
				   formatted(" for each value of %s", record->series.name) :
				   "",
		   *runs = count_runs(runs_of(record, false));

	if (record->type == RECORD_COMPARISON)
		return formatted("%s before and %s after%s", count_runs(runs_of(record, true)),
				 runs, each);
	return formatted("%s%s", runs, each);
}

static void note_choice(struct page *page, const char *side, const struct chosen_runs *chosen)
{
	const char *text = formatted("The runs %s were recorded from %s", side,
				     format_local_time(chosen->start_us, true, false));

	if (chosen->command)
		text = formatted("%s, and their command was: %s", text,
				 shortened(chosen->command, COMMAND_LETTERS));
	if (chosen->other_runs > 0)
		text = formatted("%s. The recording has %s more, which %s left out", text,
				 count_runs(chosen->other_runs),
				 chosen->other_runs == 1 ? "is" : "are");
	page_say(page, TEXT_NOTE, "%s.", text);
}

static void note_method(struct page *page, const struct record *record)
{
	if (record->before.start_us != UNKNOWN)
		note_choice(page, "before", &record->before);
	if (record->after.start_us != UNKNOWN && record->after.other_runs > 0)
		note_choice(page, "after", &record->after);
	if (record->type == RECORD_COMPARISON &&
	    MIN(runs_of(record, true), runs_of(record, false)) < 2)
		page_say(page, TEXT_NOTE,
			 "One run cannot tell a change from noise: give both sides --runs 5.");
	else if (record->type == RECORD_COMPARISON)
		page_say(
			page, TEXT_NOTE,
			"The figures are %s, and +- is the standard deviation. A change is significant if it passes Welch's t-test at 95%%.",
			record->before.start_us == UNKNOWN ? "means" : "medians");
	else if (record->type == RECORD_SWEEP && record->enough)
		page_say(
			page, TEXT_NOTE,
			runs_of(record, false) > 1 ?
				"The figures are medians." :
				"Each value ran once, so a small difference may be noise: --runs 5 gives medians.");
}

void report_series(struct page *page, const struct record *record)
{
	struct table table = { 0 };

	if (page->canvas && record->type != RECORD_RUNS)
		series_charts_draw(page->canvas, record, page->unit);
	(record->type == RECORD_SWEEP ? fill_sweep : fill_figures)(&table, record, page->unit);
	page_table(page, NULL, &table);
	if (record->type == RECORD_RUNS)
		report_phase_verdicts(page, record);
	note_method(page, record);
}
