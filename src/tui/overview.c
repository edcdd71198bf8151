#include "tui/overview.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/advice.h"
#include "base/text.h"
#include "model/limit.h"
#include "tui/widgets.h"
#include "tui/zoom.h"

enum { ROOMY_COLUMNS = 70, FIGURE_COLUMNS = 13, LABEL_COLUMNS = 7 };

static const char *origin(const struct view *view, const struct record *sample, bool roomy)
{
	if (sample && text_equals(sample->run.source, "demo"))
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
	else if (playback->feed == FEED_LIVE)
		pen_write_last(
			pen, STYLE_BAR,
			formatted(" every %s ", format_duration(playback->interval_seconds)));
}

void draw_header(const struct view *view, struct area area)
{
	const struct record *sample = view_moment(view) ? &view_moment(view)->sample : NULL;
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

void draw_total(const struct view *view, struct area area)
{
	const struct moment *moment = view_moment(view);
	const struct flow *flow = &moment->sample.rows[MACHINE].flow;
	const struct limit *limit = &moment->sample.rows[MACHINE].limit;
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
	pen_write_last(&pen, limit_is_near(limit) ? STYLE_URGENT : STYLE_STRONG,
		       formatted(" %4s", format_utilization(limit)));
	draw_bar(&pen, pen_room(&pen), flow, limit->peak);
}

static void draw_direction(struct pen *pen, enum direction direction)
{
	static const char *const names[DIRECTIONS] = { "Read", "Write", "Total" };
	static const enum style styles[DIRECTIONS] = { STYLE_READ, STYLE_WRITE, STYLE_PLAIN };
	const struct glyphs *glyphs = screen_glyphs();
	const char *swatch = glyphs->has_eighths ? "■" :
			     direction == READ	 ? glyphs->read :
						   glyphs->write;

	pen_field(pen, styles[direction], -LABEL_COLUMNS,
		  formatted("%s %s", direction == TOTAL ? " " : swatch, names[direction]));
}

/* A narrow table names the unit once, in its corner. */
static const char *rate_cell(double rate, enum unit unit, bool roomy)
{
	return roomy ? format_rate(rate, unit) : format_figure(rate / unit_bytes(unit));
}

/* What the table sums up: the run so far, or the column under the cursor. */
struct period {
	struct flow flow;
	double max[DIRECTIONS];
	double seconds;
	const char *name;
};

static struct period period_of(const struct view *view)
{
	const struct row_totals *running = &view_moment(view)->running;
	const struct timeline *timeline = view_timeline(view);
	struct slice sum;
	struct flow flow;

	if (!view->zoom.column_us)
		return (struct period){ row_totals_flow(running, running->counted_seconds),
					{ running->max[READ], running->max[WRITE],
					  running->max[TOTAL] },
					running->seconds,
					format_duration(running->seconds) };
	sum = timeline_sum(timeline,
			   timeline_track(timeline, &view_moment(view)->sample,
					  view_moment(view)->sample.rows, TRACK_TRAFFIC),
			   zoom_cursor(view));
	/* Until the recording has been read, a column may lack most of its samples. */
	if (!sum.busiest.middle_us ||
	    (view->playback->unread > 0 && slice_has_gap(&sum, timeline, zoom_cursor(view))))
		return (struct period){ unknown_flow, { NAN, NAN, NAN }, 0, "this column" };
	flow = slice_flow(&sum);
	if (timeline->has_overlap)
		memcpy(flow.bytes, unknown_flow.bytes, sizeof flow.bytes);
	return (struct period){ flow,
				{ sum.max[READ], sum.max[WRITE], sum.busiest.value },
				sum.seconds,
				"this column" };
}

/* Or else 77% would seem far from any limit. */
static void draw_threshold(const struct limit *limit, struct area area, int x)
{
	const char *lines[] = { "near the limit:",
				formatted("from %s of peak",
					  format_percent(limit_near_from(limit))) };

	for (int i = 0;
	     i < 2 && !isnan(limit->peak) && x + text_columns(lines[1]) <= area.x + area.width;
	     i++) {
		struct pen pen = pen_at(area, 1 + i);

		pen_write_last(&pen, STYLE_FAINT, lines[i]);
	}
}

static void draw_table(const struct view *view, struct area area)
{
	const struct moment *moment = view_moment(view);
	struct period period = period_of(view);
	struct flow all = period.flow;
	enum unit unit = view_unit(view);
	bool roomy = area.width >= LABEL_COLUMNS + 4 * FIGURE_COLUMNS;
	int width = roomy ? FIGURE_COLUMNS : (area.width - LABEL_COLUMNS - 10) / 3;
	struct pen pen = pen_at(area, 0);

	pen_field(&pen, STYLE_FAINT, -LABEL_COLUMNS,
		  roomy ? "" : formatted("%s/s", unit_names[unit]));
	pen_field(&pen, STYLE_FAINT, width, view_shows_past(view) ? "then" : "now");
	pen_field(&pen, STYLE_FAINT, width, "mean");
	pen_field(&pen, STYLE_FAINT, width, "highest");
	pen_field(&pen, STYLE_FAINT, MAX(width, 10), "moved");
	if (pen_room(&pen) >= 11)
		pen_write(&pen, STYLE_FAINT, formatted(" in %s", period.name));
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		pen = pen_at(area, 1 + (int)d);
		draw_direction(&pen, d);
		pen_field(&pen, STYLE_STRONG, width,
			  rate_cell(moment->sample.rows[MACHINE].flow.rate[d], unit, roomy));
		pen_field(&pen, STYLE_PLAIN, width, rate_cell(all.rate[d], unit, roomy));
		pen_field(&pen, STYLE_PLAIN, width, rate_cell(period.max[d], unit, roomy));
		pen_field(&pen, STYLE_PLAIN, MAX(width, 10),
			  format_bytes(all.bytes[d], view->unit));
	}
	draw_threshold(&moment->sample.rows[MACHINE].limit, area, pen.x + 2);
	if (period.seconds > 0 && all.quality != QUALITY_EXACT && pen_room(&pen) >= 8)
		pen_write(&pen, STYLE_NOTABLE, formatted(" %s", quality_names[all.quality]));
}

void draw_figures(const struct view *view, struct area area)
{
	struct pen pen = pen_at(area, 0);

	if (area.height > 1) {
		draw_table(view, area);
		return;
	}
	for (enum direction d = READ; d <= WRITE; d++) {
		double rate = view_moment(view)->sample.rows[MACHINE].flow.rate[d];
		int width = area.width >= ROOMY_COLUMNS ? FIGURE_COLUMNS : 11;
		bool fits = text_columns(format_rate(rate, view_unit(view))) <= width;

		draw_direction(&pen, d);
		pen_field(&pen, STYLE_PLAIN, width, rate_cell(rate, view_unit(view), fits));
		pen_write(&pen, STYLE_PLAIN, "  ");
	}
}

bool has_gauges(const struct record *sample)
{
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (gauges[g].label && !isnan(sample->rows[MACHINE].gauges[g]))
			return true;
	return record_hbm(sample);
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

void draw_gauges(const struct view *view, struct area area)
{
	const struct row *machine = &view_moment(view)->sample.rows[MACHINE],
			 *hbm = record_hbm(&view_moment(view)->sample);
	struct pen pen = pen_at(area, 0);

	pen.x += 2;
	if (hbm) {
		pen_write(&pen, STYLE_FAINT, "besides, HBM");
		pen_write(&pen, STYLE_STRONG,
			  formatted(" %s   ", format_rate(hbm->flow.rate[TOTAL], view_unit(view))));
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

void draw_status(const struct view *view, struct area area)
{
	static const struct remark no_skipping = { SEVERITY_NOTABLE, "No skipping ahead",
						   "another output needs every sample" };
	struct advice advice = advise(&view_moment(view)->sample, view_moment(view)->thresholds);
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
