#include "output/picture/sheet.h"

#include "analysis/contention.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/ranking.h"
#include "output/picture/series_charts.h"
#include "output/ranking_text.h"
#include "output/series_text.h"
#include "output/summary_table.h"
#include "output/summary_text.h"

enum { USERS_SHOWN = 6, PHASES_SHOWN = 16, WARNINGS_SHOWN = 12 };
enum { TITLE_LETTERS = 40, RESULT_TITLE_LETTERS = 84, FUNCTION_LETTERS = 84, BAR_WIDTH = 180 };

const char *sheet_title(const struct record *summary)
{
	return formatted("%s on %s", summary_subject(summary),
			 shortened(text_or(summary->run.host, "an unknown host"), TITLE_LETTERS));
}

static const char *zone_at(int64_t time_us)
{
	time_t seconds = (time_t)(time_us / US_PER_SECOND);
	struct tm parts = { 0 };
	char zone[16] = "";

	localtime_r(&seconds, &parts);
	strftime(zone, sizeof zone, parts.tm_gmtoff ? "UTC%z" : "UTC", &parts);
	return formatted("%s", zone);
}

static void draw_origin(struct canvas *canvas, const struct record *record)
{
	if (record->run.synthetic == FLAG_TRUE)
		canvas_paragraph(
			canvas, STRONG URGENT,
			"These figures are synthetic: no memory controller measured them.");
	if (record_is_estimate(record))
		canvas_paragraph(
			canvas, STRONG URGENT,
			"These figures are estimated from the processor's side, and miss what devices move.");
	canvas->y += 6;
}

static void draw_warnings(struct canvas *canvas, const struct record *record)
{
	for (size_t i = 0; i < record->warnings.count && i < WARNINGS_SHOWN; i++)
		canvas_paragraph(canvas, URGENT,
				 formatted("Warning: %s", record->warnings.names[i]));
}

static void draw_title(struct canvas *canvas, const struct record *summary, struct span span)
{
	const struct verdict *verdict = &summary->rows[MACHINE].verdict;

	canvas_text(canvas, MARGIN, canvas->y += 44, STRONG " font-size='22'",
		    sheet_title(summary));
	canvas->y += 4;
	canvas_paragraph(
		canvas, FAINT,
		formatted("%s %s · %s · by imctop", format_span(span), zone_at(span.last_us),
			  text_or(summary->run.platform, text_or(summary->run.source, "-"))));
	if (summary->run.command.count > 0)
		canvas_paragraph(canvas, FAINT,
				 formatted("While this ran, with exit status %s: %s",
					   format_count(summary->summary.exit_status),
					   name_list_join(&summary->run.command, " ")));
	draw_origin(canvas, summary);
	if (verdict->reason)
		canvas_paragraph(
			canvas, "",
			record_is_probe_only(summary) ?
				summary_probe_text(verdict) :
				formatted("Verdict: %s", summary_verdict_text(verdict, true)));
}

static void draw_figures(struct canvas *canvas, const struct record *summary, enum unit unit)
{
	const struct row *machine = &summary->rows[MACHINE];
	struct grid table = summary_table(summary, unit, TRACK_LIMIT - 1, PHASES_SHOWN);

	canvas_heading(canvas, "Figures");
	canvas_table(canvas, &table);
	grid_free(&table);
	canvas->y += 6;
	if (machine->max_time_us != UNKNOWN)
		canvas_paragraph(canvas, "",
				 formatted("Traffic was highest at %s.",
					   summary_time_text(summary, machine->max_time_us)));
	if (!isnan(summary->summary.p95_rate))
		canvas_paragraph(canvas, "",
				 formatted("For 95%% of the time, traffic was at most %s.",
					   format_rate(summary->summary.p95_rate, unit)));
}

static void draw_probe_figures(struct canvas *canvas, const struct record *summary, enum unit unit)
{
	const double *values = summary->rows[MACHINE].gauges;

	if (isnan(values[GAUGE_PROBE_LATENCY]))
		return;
	canvas_heading(canvas, "The probe");
	canvas_paragraph(
		canvas, "",
		formatted(
			"Memory latency averaged %s, and was %s at its worst. One core could read %s.",
			format_latency(values[GAUGE_PROBE_LATENCY]),
			format_latency(row_worst_latency(summary->rows)),
			format_rate(values[GAUGE_PROBE_RATE], unit)));
}

static void draw_episodes(struct canvas *canvas, const struct record *summary)
{
	size_t shown = 0;

	FOR_EACH_ROW(episode, summary, SCOPE_EPISODE) {
		if (shown == 0)
			canvas_heading(canvas, "The worst times near the limit");
		if (shown++ < USERS_SHOWN)
			canvas_paragraph(canvas, "", summary_episode_text(summary, episode));
	}
}

static const char *describe_traffic(const struct row *row, enum unit unit)
{
	const char *text = formatted("read about %s", format_bytes(row->flow.bytes[READ], unit));

	if (!isnan(row_remote_share(row)))
		text = formatted("%s (%s remote)", text, format_percent(row_remote_share(row)));
	return row->flow.bytes[WRITE] != UNKNOWN ?
		       formatted("%s, wrote %s", text, format_bytes(row->flow.bytes[WRITE], unit)) :
		       formatted("%s, %s", text, format_rate(row->flow.rate[READ], unit));
}

static void draw_share(struct canvas *canvas, double share, const char *name)
{
	double y = canvas->y += LINE_HEIGHT;

	canvas_text(canvas, MARGIN + 36, y, TO_THE_LEFT, format_percent(share));
	canvas_box(canvas, MARGIN + 44, y - 11, BAR_WIDTH, 12, COLOUR_RULE);
	canvas_box(canvas, MARGIN + 44, y - 11, BAR_WIDTH * fmin(fmax(share, 0), 1), 12,
		   COLOUR_READ);
	canvas_text(canvas, MARGIN + 56 + BAR_WIDTH, y, "", name);
}

static void draw_functions(struct canvas *canvas, const struct record *summary)
{
	size_t shown = 0;

	FOR_EACH_ROW(function, summary, SCOPE_FUNCTION) {
		if (shown == 0)
			canvas_heading(canvas, ranking_functions_title(summary));
		if (shown++ < FUNCTIONS_SHOWN)
			draw_share(canvas, function->function_share,
				   shortened(function->name, FUNCTION_LETTERS));
	}
}

static void draw_user(struct canvas *canvas, const struct row *row, enum unit unit)
{
	const char *name = shortened(row_title(row), TITLE_LETTERS);

	if (row->number != UNKNOWN)
		name = formatted("%s, pid %s", name, format_count(row->number));
	draw_share(canvas, row->user.share, name);
	if (row->flow.bytes[READ] != UNKNOWN)
		canvas_text(canvas, PAGE_WIDTH - MARGIN, canvas->y, TO_THE_LEFT,
			    describe_traffic(row, unit));
}

static void draw_users(struct canvas *canvas, const struct record *summary, enum scope scope,
		       enum unit unit)
{
	size_t shown = 0;

	FOR_EACH_ROW(row, summary, scope) {
		if (shown == 0)
			canvas_heading(canvas,
				       formatted("The busiest %s, estimated from samples of %s",
						 scopes[scope].plural,
						 shortened(text_or(summary->attribution.event, "-"),
							   TITLE_LETTERS)));
		if (shown++ < USERS_SHOWN)
			draw_user(canvas, row, unit);
	}
}

void sheet_draw(struct canvas *canvas, const struct record *summary, enum unit unit)
{
	const struct timeline *timeline = summary->timeline;
	struct span span = timeline ? timeline->span : NO_SPAN;
	bool has_samples = timeline && span.last_us > span.first_us;

	draw_title(canvas, summary,
		   has_samples ? span :
				 (struct span){ record_start_us(summary), summary->time_us });
	if (has_samples && timeline->has_overlap)
		canvas_paragraph(
			canvas, URGENT,
			"The clock was set back, so these charts blend the samples that share a time.");
	if (has_samples)
		charts_draw(canvas, summary, unit_for_rate(unit, summary->rows[MACHINE].max_rate));
	if (!record_is_probe_only(summary))
		draw_figures(canvas, summary, unit);
	draw_probe_figures(canvas, summary, unit);
	draw_episodes(canvas, summary);
	draw_functions(canvas, summary);
	draw_users(canvas, summary, SCOPE_PROCESS, unit);
	draw_users(canvas, summary, SCOPE_CGROUP, unit);
	canvas->y += LINE_HEIGHT;
	draw_warnings(canvas, summary);
	if (record_is_probe_only(summary))
		canvas_paragraph(canvas, FAINT, PROBE_LIMITS);
	else if (!isnan(summary->rows[MACHINE].limit.peak) &&
		 !limit_is_achievable(&summary->rows[MACHINE].limit))
		canvas_paragraph(canvas, FAINT,
				 "The peak is the most that this memory could move in theory. "
				 "In practice it saturates well before that.");
}

void sheet_draw_result(struct canvas *canvas, const struct record *result, enum unit unit)
{
	struct digest digest = series_digest(result, unit);

	canvas_text(canvas, MARGIN, canvas->y += 44, STRONG " font-size='19'",
		    shortened(digest.title, RESULT_TITLE_LETTERS));
	canvas->y += 4;
	canvas_paragraph(
		canvas, FAINT,
		formatted("%s %s · %s · by imctop", format_local_time(result->time_us, true, false),
			  zone_at(result->time_us), text_or(result->run.host, "an unknown host")));
	if (result->run.command.count > 0)
		canvas_paragraph(canvas, FAINT,
				 formatted("The last run was: %s",
					   name_list_join(&result->run.command, " ")));
	draw_origin(canvas, result);
	for (size_t i = 0; i < digest.findings.count && i < PHASES_SHOWN; i++)
		canvas_paragraph(canvas, "", digest.findings.names[i]);
	series_charts_draw(canvas, result, unit);
	canvas_heading(canvas, "Figures");
	canvas_table(canvas, &digest.table);
	canvas->y += LINE_HEIGHT;
	for (size_t i = 0; i < digest.notes.count; i++)
		canvas_paragraph(canvas, FAINT, digest.notes.names[i]);
	draw_warnings(canvas, result);
	digest_free(&digest);
}
