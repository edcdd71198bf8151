#include "output/series_text.h"

#include "analysis/sweep.h"
#include "analysis/verdict.h"
#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/figure.h"
#include "output/summary_text.h"

#define LEAST_CHANGE_SHOWN 0.0005

enum { COMMAND_LETTERS = 200 };

/* JSON and CSV have the rest. */
static const struct shown {
	const char *key;
	const char *name;
	bool of_parts; /* also shown for phases and for the values of a sweep */
} shown[] = {
	{ "interval_seconds", "time", true },
	{ "command_cpu_seconds", "CPU time", false },
	{ "command_read_bytes", "own reads", true },
	{ "read_bytes", "read", false },
	{ "write_bytes", "written", false },
	{ "total_bytes", "total", true },
	{ "net_total_bytes", "net total", true },
	{ "total_bytes_per_second", "mean rate", true },
	{ "max_bytes_per_second", "highest", false },
	{ "utilization", "of the peak", false },
	{ "near_limit_seconds", "near the limit", false },
	{ "read_latency_seconds", "read latency", false },
	{ "dram_watts", "DRAM power", false },
	{ "probe_latency_seconds", "latency", true },
	{ "probe_bytes_per_second", "one core reads", false },
};

const char *series_figure_name(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		if (text_equals(shown[i].key, key))
			return shown[i].name;
	return key;
}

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

static void add_figure(struct grid *table, const struct record *record, const struct row *figure,
		       const char *name, enum unit unit)
{
	const struct spread *before = &figure->series.before, *after = &figure->series.after;
	const char *key = figure->name;

	if (record->type == RECORD_RUNS)
		GRID_ROW(table, name, figure_format(key, after->median, unit),
			 figure_format(key, after->mean, unit),
			 figure_format(key, after->stddev, unit),
			 figure_format(key, after->min, unit),
			 figure_format(key, after->max, unit));
	else
		GRID_ROW(table, name, figure_format(key, spread_middle(before), unit),
			 noise_of(before), figure_format(key, spread_middle(after), unit),
			 noise_of(after), series_change_text(&figure->series),
			 series_judgement(&figure->series));
}

static void add_figures(struct grid *table, const struct record *record, const struct row *subject,
			enum unit unit)
{
	bool is_part = subject != record->rows;

	for (const struct shown *next = shown; next < shown + COUNT_OF(shown); next++) {
		const struct row *figure = figure_find(record, subject, next->key);

		if (figure && (next->of_parts || !is_part) &&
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

static void fill_figures(struct grid *table, const struct record *record, enum unit unit)
{
	table->ends_in_words = record->type == RECORD_COMPARISON;
	if (record->type == RECORD_RUNS)
		GRID_ROW(table, "", "median", "mean", "deviation", "lowest", "highest");
	else
		GRID_ROW(table, "", "before", "", "after", "", "change", "");
	add_figures(table, record, record->rows, unit);
	FOR_EACH_ROW(phase, record, SCOPE_PHASE) {
		if (!summary_shows_phase(record, phase))
			continue;
		GRID_ROW(table, formatted("phase %s", phase->name));
		add_figures(table, record, phase, unit);
	}
	FOR_EACH_ROW(point, record, SCOPE_POINT) {
		GRID_ROW(table,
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

static void fill_sweep(struct grid *table, const struct record *sweep, enum unit unit)
{
	const char *name = text_or(sweep->series.name, "");

	table->ends_in_words = true;
	if (record_is_probe_only(sweep))
		GRID_ROW(table, name, "time", "speed-up", "latency", "");
	else
		GRID_ROW(table, name, "time", "speed-up", "bytes", "rate", "of peak", "verdict");
	FOR_EACH_ROW(point, sweep, SCOPE_POINT) {
		const char *time = median_text(sweep, point, "interval_seconds", unit),
			   *speedup = isfinite(point->point.speedup) ?
					      formatted("%.2fx", point->point.speedup) :
					      "-",
			   *failure = point_succeeded(point) ? NULL : failure_of(point);

		if (record_is_probe_only(sweep))
			GRID_ROW(table, point->name, time, speedup,
				 median_text(sweep, point, "probe_latency_seconds", unit), failure);
		else
			GRID_ROW(table, point->name, time, speedup,
				 median_text(sweep, point, "total_bytes", unit),
				 median_text(sweep, point, "total_bytes_per_second", unit),
				 median_text(sweep, point, "utilization", unit),
				 text_or(failure, text_or(verdict_headline(&point->verdict), "-")));
	}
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

static const char *extent_of(const struct record *record)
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

static const char *title_of(const struct record *record)
{
	enum quality quality = record->rows[MACHINE].flow.quality;
	bool is_plain = quality == QUALITY_EXACT || quality == QUALITY_ESTIMATED ||
			record_is_probe_only(record);

	return formatted("%s%s%s %s", summary_subject(record),
			 is_plain ? "" : formatted(" (%s)", quality_names[quality]),
			 record->type == RECORD_COMPARISON ? "," : " over", extent_of(record));
}

static void note_choice(struct name_list *notes, const char *side, const struct chosen_runs *chosen)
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
	name_list_add(notes, formatted("%s.", text));
}

static void note_method(struct name_list *notes, const struct record *record)
{
	if (record->before.start_us != UNKNOWN)
		note_choice(notes, "before", &record->before);
	if (record->after.start_us != UNKNOWN && record->after.other_runs > 0)
		note_choice(notes, "after", &record->after);
	if (record->type == RECORD_COMPARISON &&
	    MIN(runs_of(record, true), runs_of(record, false)) < 2)
		name_list_add(notes,
			      "One run cannot tell a change from noise: give both sides --runs 5.");
	else if (record->type == RECORD_COMPARISON)
		name_list_add(
			notes,
			formatted(
				"The figures are %s, and +- is the standard deviation. A change is significant if it passes Welch's t-test at 95%%.",
				record->before.start_us == UNKNOWN ? "means" : "medians"));
	else if (record->type == RECORD_SWEEP && record->enough)
		name_list_add(
			notes,
			runs_of(record, false) > 1 ?
				"The figures are medians." :
				"Each value ran once, so a small difference may be noise: --runs 5 gives medians.");
}

struct digest series_digest(const struct record *record, enum unit unit)
{
	struct digest digest = { .title = title_of(record) };
	const char *conclusion = record->rows[MACHINE].verdict.reason;

	if (record->type == RECORD_SWEEP) {
		fill_sweep(&digest.table, record, unit);
		/*
		 * A replay with another --peak keeps the times and `enough`, but drops the
		 * conclusion about memory.
		 */
		if (conclusion || record->enough)
			name_list_add(&digest.findings,
				      conclusion ?
					      formatted("%s.", conclusion) :
					      formatted("The value %s is enough.", record->enough));
	} else {
		fill_figures(&digest.table, record, unit);
		summary_list_verdicts(record, &digest.findings);
	}
	note_method(&digest.notes, record);
	return digest;
}

void digest_free(struct digest *digest)
{
	grid_free(&digest->table);
	name_list_free(&digest->findings);
	name_list_free(&digest->notes);
}

void series_write_text(const struct record *record, enum unit unit, struct buffer *out)
{
	struct digest digest = series_digest(record, unit);

	buffer_printf(out, "\n%s\n\n", printable(digest.title));
	grid_write_text(&digest.table, out);
	buffer_puts(out, "\n");
	summary_put_paragraphs(&digest.findings, out);
	summary_put_paragraphs(&digest.notes, out);
	summary_put_warnings(record, out);
	digest_free(&digest);
}
