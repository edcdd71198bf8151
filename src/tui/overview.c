#include "tui/panels.h"

#include <string.h>

#include "analysis/advice.h"
#include "analysis/episodes.h"
#include "analysis/victims.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/limit.h"
#include "tui/zoom.h"

enum {
	ROOMY_COLUMNS = 70,
	SPLIT_BYTES_FROM_COLUMNS = 110,
	FIGURE_COLUMNS = 13,
	BYTES_COLUMNS = 10,
	LABEL_COLUMNS = 7
};

static const char *origin(const struct view *view, const struct record *sample, bool roomy)
{
	if (sample && record_source(sample) == FROM_DEMO)
		return roomy ? "DEMO, synthetic" : "SYNTHETIC";
	if (sample && sample->run.synthetic == FLAG_TRUE)
		return "SYNTHETIC";
	return view->playback->feed == FEED_LIVE ? NULL : "REPLAY";
}

static void draw_pace(const struct view *view, struct pen *pen)
{
	const struct playback *playback = view->playback;

	if (playback->feed == FEED_FILE)
		pen_write_last(pen, STYLE_BAR,
			       formatted(" %s%.0f%% played ",
					 playback->speed == 1 ?
						 "" :
						 formatted("speed x%g, ", playback->speed),
					 playback->position * 100));
	else if (playback->feed == FEED_LIVE && playback->interval_seconds > 0)
		pen_write_last(
			pen, STYLE_BAR,
			formatted(" every %s ", format_duration(playback->interval_seconds)));
}

void draw_header(const struct view *view, struct area area)
{
	const struct record *sample = view_snapshot(view) ? &view_snapshot(view)->sample : NULL;
	const struct playback *playback = view->playback;
	bool roomy = area.width >= ROOMY_COLUMNS;
	struct pen pen = pen_at(area, 0);

	pen_write(&pen, STYLE_BAR_STRONG, " imctop ");
	if (origin(view, sample, roomy))
		pen_write(&pen, STYLE_NOTABLE, formatted(" %s ", origin(view, sample, roomy)));
	if (sample && record_is_estimate(sample))
		pen_write(&pen, STYLE_NOTABLE, " ESTIMATE ");
	if (sample && record_is_probe_only(sample))
		pen_write(&pen, STYLE_NOTABLE, " PROBE ONLY ");
	if (view->paused || playback->ended)
		pen_write_last(&pen, STYLE_URGENT, view->paused ? " PAUSED " : " END ");
	else if (playback->silent_seconds > 0)
		pen_write_last(&pen, STYLE_URGENT,
			       formatted(" NO DATA %s ",
					 format_duration(round(playback->silent_seconds))));
	if (view->outputs->is_recording)
		pen_write_last(&pen, STYLE_URGENT, " REC ");
	if (sample)
		pen_write_last(
			&pen, STYLE_BAR,
			formatted(" %s ", format_local_time(
						  sample->time_us,
						  playback->feed != FEED_LIVE && area.width >= 100,
						  roomy && sample->interval_seconds < 0.4)));
	draw_pace(view, &pen);
	if (sample && sample->verified == FLAG_TRUE)
		pen_write_last(&pen, STYLE_BAR,
			       pen_room(&pen) >= 40 ? " counters checked here " : " checked ");
	if (sample) {
		const char *host = text_or(sample->run.host, "");
		const char *both = formatted(" %s%s%s", host, screen_glyphs()->separator,
					     text_or(sample->run.platform, ""));

		if (sample->run.platform && text_columns(both) <= pen_room(&pen))
			pen_write(&pen, STYLE_BAR, both);
		else if (text_columns(host) < pen_room(&pen) || pen_room(&pen) > 12)
			pen_write(&pen, STYLE_BAR, formatted(" %s", host));
	}
	pen_repeat(&pen, STYLE_BAR, " ", pen_room(&pen));
}

void draw_total(struct view *view, struct area area)
{
	const struct snapshot *snapshot = view_snapshot(view);
	const struct flow *flow = &snapshot->sample.rows[MACHINE].flow;
	const struct limit *limit = &snapshot->sample.rows[MACHINE].limit;
	enum unit unit = view_unit(view);
	bool roomy = area.width >= ROOMY_COLUMNS;
	struct pen pen = pen_at(area, 0);

	pen_field(&pen, STYLE_STRONG, roomy ? -LABEL_COLUMNS : -5, "Total");
	pen_field(&pen, STYLE_STRONG, roomy ? FIGURE_COLUMNS : 12,
		  format_rate(flow->rate[TOTAL], unit));
	pen_write(&pen, STYLE_PLAIN, roomy ? "  " : " ");
	if (flow->quality != QUALITY_EXACT)
		pen_write_last(&pen, STYLE_NOTABLE, formatted(" %s", quality_names[flow->quality]));
	if (isnan(limit->peak)) {
		pen_write(&pen, STYLE_FAINT, pen_room(&pen) >= 12 ? "peak unknown" : "");
		return;
	}
	if (roomy)
		pen_write_last(
			&pen, STYLE_FAINT,
			formatted(" of %s %s peak",
				  format_peak(limit->peak, limit->assumed == FLAG_TRUE, unit),
				  limit_origin(limit->source)));
	pen_write_last(&pen,
		       limit_is_near(&snapshot->sample.rows[MACHINE]) ? STYLE_URGENT : STYLE_STRONG,
		       formatted(" %4s", format_utilization(limit)));
	draw_bar(&pen, pen_room(&pen), flow, limit->peak);
}

void draw_figures(struct view *view, struct area area)
{
	const struct glyphs *glyphs = screen_glyphs();
	struct pen pen = pen_at(area, 0);
	enum unit unit = view_unit(view);
	int width = area.width >= ROOMY_COLUMNS ? FIGURE_COLUMNS : 11;

	for (enum direction d = READ; d <= WRITE; d++) {
		double rate = view_snapshot(view)->sample.rows[MACHINE].flow.rate[d];
		const char *text = format_rate(rate, unit);
		const char *swatch = d == READ ? glyphs->read : glyphs->write;

		pen_field(&pen, d == READ ? STYLE_READ : STYLE_WRITE, -LABEL_COLUMNS,
			  formatted("%s %s", glyphs->has_eighths ? "■" : swatch,
				    capitalised(direction_names[d])));
		pen_field(&pen, STYLE_PLAIN, width,
			  text_columns(text) <= width ? text :
							format_figure(rate / unit_bytes(unit)));
		pen_write(&pen, STYLE_PLAIN, "  ");
	}
}

/* The run so far, or when zoomed out, the time of the column under the cursor. */
struct period {
	const char *name;
	struct flow flow;
	double max_rate;
	double seconds;
};

static struct period period_of(const struct view *view)
{
	const struct row_totals *running = &view_snapshot(view)->running;
	const struct timeline *timeline = view_timeline(view);
	struct period column = { "At the cursor", unknown_flow, NAN, 0 };
	struct slice sum;

	if (!view->zoom.column_us)
		return (struct period){ formatted("Over %s", format_duration(running->seconds)),
					row_totals_flow(running, running->counted_seconds),
					running->max_rate, running->seconds };
	sum = timeline_sum(timeline,
			   timeline_track(timeline, &view_snapshot(view)->sample,
					  view_snapshot(view)->sample.rows, TRACK_TRAFFIC),
			   zoom_cursor(view));
	/* Until the recording has been read, a column may lack most of its samples. */
	if (!sum.busiest.middle_us ||
	    (view->playback->unread > 0 && slice_has_gap(&sum, timeline, zoom_cursor(view))))
		return column;
	column = (struct period){ column.name, slice_flow(&sum), sum.busiest.value, sum.seconds };
	if (timeline->has_overlap)
		memcpy(column.flow.bytes, unknown_flow.bytes, sizeof column.flow.bytes);
	return column;
}

/* The value has a fixed width, so that what follows it stands still. */
static void draw_labelled(struct pen *pen, const char *label, int width, const char *value)
{
	if (text_columns(label) + 1 + text_columns(value) > pen_room(pen)) {
		pen->end = pen->x;
		return;
	}
	pen_write(pen, STYLE_FAINT, label);
	pen_field(pen, STYLE_PLAIN, -1 - MAX(width, text_columns(value) + 1),
		  formatted(" %s", value));
}

void draw_period(struct view *view, struct area area)
{
	struct period period = period_of(view);
	const struct flow *flow = &period.flow;
	struct pen pen = pen_at(area, 0);

	if (period.seconds > 0 && flow->quality != QUALITY_EXACT)
		pen_write_last(&pen, STYLE_NOTABLE, formatted(" %s", quality_names[flow->quality]));
	pen_field(&pen, STYLE_FAINT, -FIGURE_COLUMNS - 1, period.name);
	draw_labelled(&pen, "mean", FIGURE_COLUMNS - 1,
		      format_rate(flow->rate[TOTAL], view_unit(view)));
	draw_labelled(&pen, "highest", FIGURE_COLUMNS - 1,
		      format_rate(period.max_rate, view_unit(view)));
	draw_labelled(&pen, "moved", BYTES_COLUMNS, format_bytes(flow->bytes[TOTAL], view->unit));
	if (area.width < SPLIT_BYTES_FROM_COLUMNS)
		return;
	draw_labelled(&pen, "read", BYTES_COLUMNS, format_bytes(flow->bytes[READ], view->unit));
	draw_labelled(&pen, "written", BYTES_COLUMNS, format_bytes(flow->bytes[WRITE], view->unit));
}

bool has_gauges(const struct record *sample)
{
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (gauges[g].label && !isnan(sample->rows[MACHINE].gauges[g]))
			return true;
	return record_pools(sample);
}

static void draw_gauge(struct pen *pen, enum gauge_id id, double value, enum unit unit)
{
	const struct gauge *gauge = &gauges[id];
	const char *text = gauge->label ? gauge_format(id, value, unit) : NULL;

	if (!text || isnan(value) ||
	    text_columns(gauge->label) + 1 + text_columns(text) > pen_room(pen))
		return;
	pen_write(pen, STYLE_FAINT, gauge->label);
	pen_write(pen, STYLE_PLAIN, formatted(" %s   ", text));
}

void draw_gauges(struct view *view, struct area area)
{
	const struct row *machine = &view_snapshot(view)->sample.rows[MACHINE];
	struct pen pen = pen_at(area, 0);

	pen.x += 2;
	FOR_EACH_POOL(pool, &view_snapshot(view)->sample) {
		pen_write(&pen, STYLE_FAINT, formatted("%s (separate)", row_label(pool)));
		pen_write(
			&pen, STYLE_STRONG,
			formatted(" %s   ", format_rate(pool->flow.rate[TOTAL], view_unit(view))));
	}
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (gauges[g].group)
			draw_gauge(&pen, g, machine->gauges[g], view_unit(view));
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (!gauges[g].group)
			draw_gauge(&pen, g, machine->gauges[g], view_unit(view));
}

static void draw_remark(struct pen *pen, struct remark remark, bool is_first)
{
	static const enum style styles[] = { STYLE_CALM, STYLE_NOTABLE, STYLE_URGENT };
	const char *text = remark.detail ? formatted("%s: %s.", remark.gist, remark.detail) : NULL;

	if (!text || text_columns(text) > pen_room(pen))
		text = formatted("%s.", remark.gist);
	if (!is_first && text_columns(text) > pen_room(pen))
		return;
	pen_write(pen, styles[remark.severity], text);
	pen_write(pen, STYLE_PLAIN, "  ");
}

void draw_status(struct view *view, struct area area)
{
	static const struct remark no_skipping = { SEVERITY_NOTABLE, "No skipping ahead",
						   "another output needs every sample" };
	struct advice advice =
		advise(&view_snapshot(view)->sample, view_snapshot(view)->thresholds);
	struct pen pen = pen_at(area, 0);

	if (view->answer && !view->playback->refused_to_skip) {
		pen_write(&pen, STYLE_NOTABLE, view->answer);
		return;
	}
	if (view->playback->refused_to_skip)
		draw_remark(&pen, no_skipping, true);
	for (size_t i = 0; i < advice.count; i++)
		draw_remark(&pen, advice.remarks[i], i == 0 && !view->playback->refused_to_skip);
}

void draw_victims(struct view *view, struct area area)
{
	const struct record *sample = &view_snapshot(view)->sample;
	const char *line = "", *text;
	struct pen pen = pen_at(area, 0);

	/* The line above names one socket's culprit, so the victims on another need their place. */
	FOR_EACH_ROW(episode, sample, SCOPE_EPISODE)
		if (episode == record_worst_episode(sample, episode) &&
		    (text = victims_text(sample, episode)))
			line = record_count(sample, sample->rows, SCOPE_EPISODE) > 1 ?
				       formatted("%sOn %s, %s. ", line, episode_place(episode),
						 text) :
				       formatted("%s.", text);
	pen_write_start(&pen, STYLE_URGENT, line);
}

enum { PROBE_PANELS_LABEL_COLUMNS = 17, PROBE_PANELS_FIGURE_COLUMNS = 13, CHANGE_COLUMNS = 8 };

static void draw_probe_line(const struct view *view, struct area area)
{
	const double *values = view_snapshot(view)->sample.rows[MACHINE].gauges;
	struct pen pen = pen_at(area, 0);

	pen.x += 2;
	pen_write(&pen, STYLE_FAINT, "memory latency");
	pen_write(&pen, STYLE_PLAIN, formatted(" %s", format_latency(values[GAUGE_PROBE_LATENCY])));
	pen_write(&pen, STYLE_FAINT,
		  formatted(" (quiet %s)", format_latency(values[GAUGE_PROBE_QUIET_LATENCY])));
	if (pen_room(&pen) < 20 + PROBE_PANELS_FIGURE_COLUMNS)
		return;
	pen_write(&pen, STYLE_FAINT, "   one core can read");
	pen_write(&pen, STYLE_PLAIN,
		  formatted(" %s", format_rate(values[GAUGE_PROBE_RATE], view_unit(view))));
}

void draw_probe_question(struct view *view, struct area area)
{
	struct pen pen = pen_at(area, 0);

	(void)view;
	pen_write(&pen, STYLE_STRONG, "Is something slowing my memory down?");
}

/* A narrow screen drops the last columns. */
static void draw_cell(struct pen *pen, enum style style, int width, const char *text)
{
	if (pen_room(pen) >= width)
		pen_field(pen, style, width, text);
	else
		pen->end = pen->x;
}

static void draw_figure(const struct view *view, struct pen pen, const struct probe_chart *chart)
{
	const struct snapshot *snapshot = view_snapshot(view);
	const double *values = snapshot->sample.rows[MACHINE].gauges;
	double change = round(100 * (values[chart->gauge] / values[chart->quiet] - 1)) + 0;
	double mean = weighted_mean_of(&snapshot->running.gauges[chart->gauge]);
	enum unit unit = view_unit(view);

	pen_field(&pen, STYLE_STRONG, -PROBE_PANELS_LABEL_COLUMNS, chart->title);
	draw_cell(&pen, STYLE_STRONG, PROBE_PANELS_FIGURE_COLUMNS,
		  gauge_format(chart->gauge, values[chart->gauge], unit));
	draw_cell(&pen, STYLE_PLAIN, PROBE_PANELS_FIGURE_COLUMNS,
		  gauge_format(chart->quiet, values[chart->quiet], unit));
	draw_cell(&pen, STYLE_PLAIN, CHANGE_COLUMNS,
		  isfinite(change) ? formatted("%+.0f%%", change) : "-");
	draw_cell(&pen, STYLE_PLAIN, PROBE_PANELS_FIGURE_COLUMNS,
		  gauge_format(chart->gauge, mean, unit));
}

/* It gets a heading if its area has three rows. */
static void draw_probe_table(const struct view *view, struct area area)
{
	int first_row = area.height - PROBE_CHARTS;
	struct pen pen = pen_at(area, 0);

	/* Without a heading, only the present figures explain themselves. */
	if (first_row == 0)
		area.width = PROBE_PANELS_LABEL_COLUMNS + PROBE_PANELS_FIGURE_COLUMNS;
	if (first_row > 0) {
		pen.x += PROBE_PANELS_LABEL_COLUMNS;
		draw_cell(&pen, STYLE_FAINT, PROBE_PANELS_FIGURE_COLUMNS,
			  view->age || view->zoom.cursor_us ? "then" : "now");
		draw_cell(&pen, STYLE_FAINT, PROBE_PANELS_FIGURE_COLUMNS, "quiet");
		draw_cell(&pen, STYLE_FAINT, CHANGE_COLUMNS, "change");
		draw_cell(&pen, STYLE_FAINT, PROBE_PANELS_FIGURE_COLUMNS, "mean");
		if (pen_room(&pen) >= 13)
			pen_write(&pen, STYLE_FAINT,
				  formatted(" over %s",
					    format_duration(view_snapshot(view)->running.seconds)));
	}
	for (int i = 0; i < PROBE_CHARTS; i++)
		draw_figure(view, pen_at(area, first_row + i), &probe_charts[i]);
}

void draw_probe(struct view *view, struct area area)
{
	(view_is_probe_only(view) ? draw_probe_table : draw_probe_line)(view, area);
}

void draw_probe_notes(struct view *view, struct area area)
{
	bool is_calibrated = view_snapshot(view)->sample.probe_calibrated == FLAG_TRUE;
	/* Each has a shorter form, for narrow screens. */
	const char *notes[][2] = {
		{ is_calibrated ?
			  "\"Quiet\" is what imctop --calibrate --save measured." :
			  "\"Quiet\" is the best seen so far. For a true one, run imctop --calibrate --save",
		  is_calibrated ? "\"Quiet\" is from --calibrate." :
				  "\"Quiet\" is the best seen so far." },
		{ PROBE_LIMITS, "It cannot tell who, or how much." },
	};

	for (int row = 0; row < area.height && row < (int)COUNT_OF(notes); row++) {
		struct pen pen = pen_at(area, row);

		pen_write(&pen, STYLE_FAINT, notes[row][text_columns(notes[row][0]) > area.width]);
	}
}
