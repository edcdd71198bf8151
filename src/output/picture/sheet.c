#include "output/picture/sheet.h"

#include "analysis/contention.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"
#include "output/summary_text.h"

enum {
	USERS_SHOWN = 6,
	PHASES_SHOWN = 16,
	WARNINGS_SHOWN = 12,
	TITLE_LETTERS = 40,
	NAME_LETTERS = 24
};
enum {
	CELLS = 7,
	CELL_WIDTH = 102,
	FIRST_CELL = PAGE_WIDTH - MARGIN - (CELLS - 1) * CELL_WIDTH,
	BAR_WIDTH = 180
};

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
	if (summary->run.synthetic == FLAG_TRUE)
		canvas_paragraph(
			canvas, STRONG URGENT,
			"These figures are synthetic: no memory controller measured them.");
	if (record_is_estimate(summary))
		canvas_paragraph(
			canvas, STRONG URGENT,
			"These figures are estimated from the processor's side, and miss what devices move.");
	canvas->y += 6;
	if (verdict->reason)
		canvas_paragraph(
			canvas, "",
			record_is_probe_only(summary) ?
				summary_probe_text(verdict) :
				formatted("Verdict: %s", summary_verdict_text(verdict, true)));
}

static void draw_cells(struct canvas *canvas, const char *attributes, const char *name,
		       const char *const cells[CELLS])
{
	canvas_text(canvas, MARGIN, canvas->y += LINE_HEIGHT, attributes,
		    shortened(name, NAME_LETTERS));
	for (int i = 0; i < CELLS; i++)
		canvas_text(canvas, FIRST_CELL + i * CELL_WIDTH, canvas->y,
			    formatted("%s" TO_THE_LEFT, attributes), cells[i]);
}

static void draw_figures_of(struct canvas *canvas, const char *name, const struct row *row,
			    double seconds, enum unit unit)
{
	const struct flow *flow = &row->flow;

	draw_cells(canvas, "",
		   flow->quality == QUALITY_EXACT ?
			   name :
			   formatted("%s (%s)", shortened(name, NAME_LETTERS / 2),
				     quality_names[flow->quality]),
		   (const char *[CELLS]){
			   format_duration(seconds), format_bytes(flow->bytes[READ], unit),
			   format_bytes(flow->bytes[WRITE], unit),
			   format_rate(flow->rate[TOTAL], unit),
			   format_percent(row->limit.utilization), format_rate(row->max_rate, unit),
			   format_duration(row->near_limit_seconds) });
}

static void draw_figures(struct canvas *canvas, const struct record *summary, enum unit unit)
{
	const struct row *machine = &summary->rows[MACHINE];
	size_t shown = 0;

	canvas_heading(canvas, "Figures");
	draw_cells(canvas, FAINT, "",
		   (const char *[CELLS]){ "time", "read", "written", "mean", "of the peak",
					  "highest", "near the limit" });
	draw_figures_of(canvas, "The whole machine", machine, summary->interval_seconds, unit);
	for (const struct row *row = machine + 1; row < machine + record_layout_size(summary);
	     row++)
		if (row_has_own_chart(summary, row) && ++shown < TRACK_LIMIT)
			draw_figures_of(canvas, capitalised(row_label(row)), row,
					summary->interval_seconds, unit);
	shown = 0;
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		if (shown++ < PHASES_SHOWN)
			draw_figures_of(canvas, formatted("Phase %s", phase->name), phase,
					phase->phase.seconds, unit);
	if (shown > PHASES_SHOWN)
		canvas_paragraph(canvas, FAINT,
				 formatted("%zu more phases would not fit.", shown - PHASES_SHOWN));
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

static void draw_user(struct canvas *canvas, const struct row *row, enum unit unit)
{
	double y = canvas->y += LINE_HEIGHT;
	const char *name = shortened(row_title(row), TITLE_LETTERS);

	canvas_text(canvas, MARGIN + 36, y, TO_THE_LEFT, format_percent(row->user.share));
	canvas_box(canvas, MARGIN + 44, y - 11, BAR_WIDTH, 12, COLOUR_RULE);
	canvas_box(canvas, MARGIN + 44, y - 11, BAR_WIDTH * fmin(fmax(row->user.share, 0), 1), 12,
		   COLOUR_READ);
	if (row->number != UNKNOWN)
		name = formatted("%s, pid %s", name, format_count(row->number));
	canvas_text(canvas, MARGIN + 56 + BAR_WIDTH, y, "", name);
	if (row->flow.bytes[READ] != UNKNOWN)
		canvas_text(canvas, PAGE_WIDTH - MARGIN, y, TO_THE_LEFT,
			    formatted("read about %s, %s",
				      format_bytes(row->flow.bytes[READ], unit),
				      format_rate(row->flow.rate[READ], unit)));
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
	draw_users(canvas, summary, SCOPE_PROCESS, unit);
	draw_users(canvas, summary, SCOPE_CGROUP, unit);
	canvas->y += LINE_HEIGHT;
	for (size_t i = 0; i < summary->warnings.count && i < WARNINGS_SHOWN; i++)
		canvas_paragraph(canvas, URGENT,
				 formatted("Warning: %s", summary->warnings.names[i]));
	canvas_paragraph(
		canvas, FAINT,
		record_is_probe_only(summary) ?
			PROBE_LIMITS :
			"The peak is the most that this memory could move. In practice it saturates well before that.");
}
