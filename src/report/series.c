/* The body of the report on a series, a sweep or a comparison. */
#include "analysis/results.h"
#include "analysis/summary.h"
#include "analysis/verdict.h"
#include "base/arithmetic.h"
#include "base/format.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/record.h"
#include "report/report.h"

enum { COMMAND_LETTERS = 200 };

static const char *change_text(const struct series_part *figure)
{
	double change = comparison_change(figure);

	return isnan(change) ? "-" : formatted("%+.1f%%", round(change * 1e3) / 10 + 0);
}

static const char *noise_of(const struct spread *spread)
{
	return spread->stddev >= 0 && spread->mean > 0 ?
		       formatted("+-%s", format_percent(spread->stddev / spread->mean)) :
		       "";
}

/* The median. Records of version 1.1 have only the mean. */
static double spread_middle(const struct spread *spread)
{
	return isnan(spread->median) ? spread->mean : spread->median;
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
			  noise_of(after), change_text(&figure->series),
			  comparison_judgement(figure));
}

/* `heading` is that of a phase or a value. It is left out if no figure follows it. */
static void add_figures(struct table *table, const struct record *record, const struct row *subject,
			const char *heading, enum unit unit)
{
	bool is_part = heading;

	for (const struct figure_name *next = figure_names; next->key; next++) {
		const struct row *figure = figure_find(record, subject, next->key);

		if (record->type == RECORD_COMPARISON)
			figure = comparison_shown(record, subject, next);
		else if (!(next->shown & (is_part ? IN_PARTS : IN_SERIES)))
			continue;
		if (!figure ||
		    isnan(figure_add(figure->series.before.mean, figure->series.after.mean)))
			continue;
		if (heading)
			TABLE_ROW(table, heading);
		heading = NULL;
		add_figure(table, record, figure,
			   formatted("%s%s%s", is_part ? "  " : "", next->name,
				     subject->score_unit && text_equals(next->key, "score") ?
					     formatted(", %s", subject->score_unit) :
					     ""),
			   unit);
	}
}

static const char *failure_of(const struct row *point)
{
	if (point->point.exit_status > 0)
		return formatted("failed (%s)", format_count(point->point.exit_status));
	return point->point.left_running == FLAG_TRUE ? "unfinished" : "stopped";
}

static double seconds_of(const struct record *record, const struct row *subject)
{
	struct series_part time = figure_spreads(record, subject, "interval_seconds");

	return fmax(time.before.mean, time.after.mean);
}

static void fill_figures(struct table *table, const struct record *record, enum unit unit)
{
	table->left_aligned = COLUMN(6);
	if (record->type == RECORD_RUNS)
		TABLE_ROW(table, "", "median", "mean", "deviation", "lowest", "highest");
	else
		TABLE_ROW(table, "", "before", "", "after", "", "change", "");
	add_figures(table, record, record->rows, NULL, unit);
	FOR_EACH_ROW(phase, record, SCOPE_PHASE)
		if (!phase_is_trivial(phase->name,
				      seconds_of(record, phase) / seconds_of(record, record->rows)))
			add_figures(table, record, phase,
				    formatted("phase %s: %s", phase->name,
					      verdict_headline(record, &phase->verdict)),
				    unit);
	FOR_EACH_ROW(point, record, SCOPE_POINT) {
		const char *setting = series_setting(record->series.name, point->name);

		if (point_succeeded(point))
			add_figures(table, record, point, setting, unit);
		else
			TABLE_ROW(table, formatted("%s: %s", setting, failure_of(point)));
	}
}

static const char *median_text(const struct record *sweep, const struct row *point, const char *key,
			       enum unit unit)
{
	return figure_format(
		key, point_succeeded(point) ? figure_spreads(sweep, point, key).after.median : NAN,
		unit);
}

/* With a score, the work is not fixed, so the bytes of a unit stand in for those of the run. */
static void fill_sweep(struct table *table, const struct record *sweep, enum unit unit)
{
	bool has_score = sweep->ranked_by == BY_SCORE;
	double best = 0;

	FOR_EACH_ROW(point, sweep, SCOPE_POINT)
		best = fmax(best, point->point.speedup);
	table->left_aligned = COLUMN(8);
	TABLE_ROW(table, text_or(sweep->series.name, ""), "score", "time", "speed-up",
		  has_score ? "a unit" : "bytes", "rate", "%peak", "latency", "bound");
	FOR_EACH_ROW(point, sweep, SCOPE_POINT)
		TABLE_BAR(table, point->point.speedup / best, point->name,
			  median_text(sweep, point, "score", unit),
			  median_text(sweep, point, "interval_seconds", unit),
			  isfinite(point->point.speedup) ?
				  formatted("%.2fx", point->point.speedup) :
				  "-",
			  median_text(sweep, point, has_score ? "bytes_per_unit" : "total_bytes",
				      unit),
			  median_text(sweep, point, "total_bytes_per_second", unit),
			  median_text(sweep, point, "utilization", unit),
			  median_text(sweep, point, "probe_latency_seconds", unit),
			  point_succeeded(point) ? verdict_headline(sweep, &point->verdict) :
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
			"The figures are %s, and +- is the standard deviation. Better or worse needs a change of 2%% that passes Welch's t-test at 95%%. JSON has the other figures.",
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

	(record->type == RECORD_SWEEP ? fill_sweep : fill_figures)(&table, record, page->unit);
	page_table(page, NULL, &table);
	if (page->canvas && record->type == RECORD_SWEEP && record->enough)
		page_say(page, TEXT_NOTE, "Each bar is the speed, as a share of the best.");
	note_method(page, record);
}
