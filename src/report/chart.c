#include "report/chart.h"

#include <string.h>

#include "analysis/advice.h"
#include "base/format.h"
#include "base/text.h"
#include "model/limit.h"

enum { LEFT = MARGIN + 44, WIDTH = PAGE_WIDTH - MARGIN - LEFT, COLUMNS = 420, TICKS = 8 };
enum { TALL = 220, LOW = 90, BAND = 20, NEAR_STRIP = 5, THINNEST_MARK = 2 };

/* If the scale reached a peak that is far above the traffic, the traffic would be a flat line. */
#define PEAK_WORTH_SHOWING 0.1

#define COLOUR_MAX "#a9bccf"
#define COLOUR_GAP "#e9e9e9"
#define COLOUR_TOTAL "#6e7f91"

struct chart_column {
	double left, right;
	double rate[DIRECTIONS], max;
	double near_left, near_right; /* NAN unless it had a time near the limit */
	bool has_gap;
};

struct chart {
	struct canvas *canvas;
	double y, height;
	struct chart_range range; /* bytes per second, or seconds */
	double axis_unit;	  /* what 1 on the axis stands for */
	const struct timeline *timeline;
	struct span span; /* that is drawn */
	int64_t column_us;
	enum unit unit;
	struct chart_column columns[COLUMNS + 1];
	int count;
};

static double x_of(const struct chart *chart, int64_t time_us)
{
	struct span span = chart->span;

	return LEFT + WIDTH * fmin(fmax((double)(time_us - span.first_us) /
						(double)(span.last_us - span.first_us),
					0),
				   1);
}

/* A value outside of the scale is at its edge, so 0 gives the foot. */
static double y_of(const struct chart *chart, double value)
{
	double share = (value - chart->range.bottom) / (chart->range.top - chart->range.bottom);

	return chart->y + chart->height * (1 - fmax(fmin(share, 1), 0));
}

static void draw_level(const struct chart *chart, double value, const char *colour, bool is_dashed)
{
	canvas_line(chart->canvas, formatted("M%d %.1fh%d", LEFT, y_of(chart, value), WIDTH),
		    colour, is_dashed);
}

static void add_column(struct chart *chart, const struct track *track, struct span span)
{
	struct slice sum = timeline_sum(chart->timeline, track, span);
	struct chart_column *column = &chart->columns[chart->count++];

	*column = (struct chart_column){ x_of(chart, span.first_us),
					 x_of(chart, span.last_us),
					 .max = sum.busiest.middle_us ? sum.busiest.value : NAN,
					 NAN,
					 NAN,
					 slice_has_gap(&sum, chart->timeline, span) };
	memcpy(column->rate, slice_flow(&sum).rate, sizeof column->rate);
	if (sum.fullest.middle_us) {
		column->near_left = x_of(chart, sum.near.first_us);
		column->near_right =
			fmax(x_of(chart, sum.near.last_us), column->near_left + THINNEST_MARK);
	}
}

/* Returns the lowest mean and the highest value. */
static struct chart_range fill_columns(struct chart *chart, const struct track *track)
{
	struct span span = chart->span;
	struct chart_range range = { NAN, 0 };

	chart->count = 0;
	for (int64_t from_us = span.first_us, to_us; from_us < span.last_us; from_us = to_us) {
		to_us = MIN((from_us / chart->column_us + 1) * chart->column_us, span.last_us);
		add_column(chart, track, (struct span){ from_us, to_us });
		range.bottom = fmin(range.bottom, chart->columns[chart->count - 1].rate[TOTAL]);
		range.top = fmax(range.top, chart->columns[chart->count - 1].max);
	}
	return range;
}

enum layer { LAYER_GAP, LAYER_MAX, LAYER_TOTAL, LAYER_WRITE, LAYER_READ, LAYER_NEAR, LAYERS };

static const struct {
	const char *colour, *meaning;
} layers[LAYERS] = {
	{ COLOUR_GAP, "not counted, or not all the time" },
	{ COLOUR_MAX, "highest sample" },
	{ COLOUR_TOTAL, "total" },
	{ COLOUR_WRITE, "write" },
	{ COLOUR_READ, "read" },
	{ COLOUR_URGENT, "near the limit anywhere" },
};

/* Each layer is painted over those before it. NAN leaves the column out. */
static double top_of(const struct chart *chart, const struct chart_column *column, enum layer layer)
{
	const double *rate = column->rate;
	double shown[LAYERS] = {
		[LAYER_GAP] = column->has_gap ? chart->range.top : NAN,
		[LAYER_MAX] = column->max > 1.005 * rate[TOTAL] ? column->max : NAN,
		[LAYER_TOTAL] = isnan(rate[READ]) ? rate[TOTAL] : NAN,
		[LAYER_WRITE] = isnan(rate[READ] + rate[WRITE]) ? NAN : rate[TOTAL],
		[LAYER_READ] = rate[READ],
		[LAYER_NEAR] = column->near_left,
	};

	if (isnan(shown[layer]))
		return NAN;
	/* Even 0 gets a sliver, so that only a gap is blank. */
	return layer == LAYER_NEAR ? y_of(chart, 0) + NEAR_STRIP :
				     fmin(y_of(chart, shown[layer]), y_of(chart, 0) - 0.7);
}

/* Returns whether anything was drawn. */
static bool draw_layer(const struct chart *chart, enum layer layer)
{
	struct buffer path = { 0 };
	const struct chart_column *end = chart->columns + chart->count;
	double foot = y_of(chart, 0), reached = NAN;
	bool is_drawn;

	for (const struct chart_column *column = chart->columns; column < end; column++) {
		double y = top_of(chart, column, layer);
		double left = layer == LAYER_NEAR ? column->near_left : column->left;

		if (isnan(y))
			continue;
		if (left > reached)
			buffer_printf(&path, "V%.0fZ", foot);
		if (!(left <= reached))
			buffer_printf(&path, "M%.1f %.0f", left, foot);
		reached = layer == LAYER_NEAR ? column->near_right : column->right;
		buffer_printf(&path, "V%.1fH%.1f", y, reached);
	}
	is_drawn = path.length > 0;
	if (is_drawn)
		buffer_printf(&chart->canvas->body, "<path fill='%s' d='%sV%.0fZ'/>\n",
			      layers[layer].colour, path.data, foot);
	buffer_free(&path);
	return is_drawn;
}

/* The line follows each column's mix of reads and writes. Returns whether it was drawn. */
static bool draw_near_limit(const struct chart *chart, const struct row *row)
{
	struct buffer path = { 0 };
	struct row then = *row;
	bool is_open = false, is_drawn;

	for (const struct chart_column *column = chart->columns;
	     column < chart->columns + chart->count; column++) {
		bool was_open = is_open;
		double y;

		memcpy(then.flow.rate, column->rate, sizeof column->rate);
		y = y_of(chart, row->limit.peak * limit_near_from(&then));
		is_open = row->limit.peak <= chart->range.top && !isnan(column->rate[TOTAL]);
		if (is_open && !was_open)
			buffer_printf(&path, "M%.1f %.1f", column->left, y);
		if (is_open)
			buffer_printf(&path, "V%.1fH%.1f", y, column->right);
	}
	is_drawn = path.length > 0;
	if (is_drawn)
		canvas_line(chart->canvas, path.data, COLOUR_URGENT, true);
	buffer_free(&path);
	return is_drawn;
}

static void draw_ticks(const struct chart *chart)
{
	struct span span = chart->span;
	int64_t tick_us = round_length((span.last_us - span.first_us) / TICKS, 1);

	for (int64_t us = next_tick(span.first_us, tick_us); us <= span.last_us;
	     us = next_tick(us + 1, tick_us)) {
		double x = x_of(chart, us);

		canvas_line(chart->canvas, formatted("M%.1f %.0fv7", x, y_of(chart, 0)),
			    COLOUR_FAINT, false);
		canvas_text(chart->canvas, fmin(x, PAGE_WIDTH - 44), y_of(chart, 0) + 19,
			    FAINT SMALL CENTRED, format_tick(us, tick_us));
	}
}

static void draw_phase(const struct chart *chart, size_t index, double left, double right)
{
	const char *name = chart->timeline->marks[index].name;
	int letters = (int)((right - left - 6) / LETTER_WIDTH);

	canvas_box(chart->canvas, left, chart->y - BAND, fmax(right - left, 1), BAND - 3,
		   index % 2 ? "#dcd3ee" : "#cfe8dc");
	if (letters > 1)
		canvas_text(chart->canvas, left + 4, chart->y - 7, SMALL, shortened(name, letters));
}

/* If marks were thinned out, the phases between the remaining marks are unknown. */
static void draw_marks(const struct chart *chart, bool with_names)
{
	const struct timeline *timeline = chart->timeline;
	struct buffer lines = { 0 };
	double last_x = -PAGE_WIDTH;

	for (size_t i = 0; i < timeline->mark_count; i++) {
		int64_t time_us = timeline->marks[i].time_us;
		double x = x_of(chart, time_us),
		       next_x = i + 1 < timeline->mark_count ?
					x_of(chart, timeline->marks[i + 1].time_us) :
					LEFT + WIDTH;

		if (!timeline->marks[i].name || time_us >= chart->span.last_us || next_x <= LEFT)
			continue;
		if (with_names && (next_x - x >= 1 || x - last_x >= 1))
			draw_phase(chart, i, x, timeline->has_lost_marks ? x : next_x);
		if (x - last_x >= 2 * LETTER_WIDTH)
			buffer_printf(&lines, "M%.1f %.0fv%.0f", x, chart->y, chart->height);
		last_x = x;
	}
	if (lines.data)
		canvas_line(chart->canvas, lines.data, COLOUR_FAINT, true);
	buffer_free(&lines);
}

static void draw_key(const struct chart *chart, unsigned drawn)
{
	struct canvas *canvas = chart->canvas;
	static const enum layer order[LAYERS] = { LAYER_READ, LAYER_WRITE, LAYER_TOTAL,
						  LAYER_MAX,  LAYER_NEAR,  LAYER_GAP };
	double x = LEFT;

	canvas->y += LINE_HEIGHT;
	for (size_t i = 0; i < LAYERS; i++) {
		if (!(drawn >> order[i] & 1))
			continue;
		canvas_box(canvas, x, canvas->y - 10, 11, 11, layers[order[i]].colour);
		canvas_text(canvas, x + 16, canvas->y, "", layers[order[i]].meaning);
		x += 34 + LETTER_WIDTH * (double)strlen(layers[order[i]].meaning);
	}
	canvas_text(canvas, LEFT + WIDTH, canvas->y, FAINT TO_THE_LEFT,
		    formatted("means over %s", format_duration((double)chart->column_us / 1e6)));
}

/* Draws the heading, the scale and the columns. Returns a bit for each layer that was drawn. */
static unsigned begin_chart(struct chart *chart, const char *heading, bool is_main,
			    bool shows_highest)
{
	double unit = chart->axis_unit, step;
	unsigned drawn = 0;

	canvas_heading(chart->canvas, heading);
	chart->y = chart->canvas->y + 8 + (is_main && chart->timeline->mark_count ? BAND : 0);
	chart->height = is_main ? TALL : LOW;
	step = round_step((chart->range.top - chart->range.bottom) / unit * 30 / chart->height);
	for (int i = (int)ceil(chart->range.bottom / unit / step - 1e-9);
	     i * step * unit <= chart->range.top; i++) {
		draw_level(chart, i * step * unit, COLOUR_RULE, false);
		canvas_text(chart->canvas, LEFT - 6, y_of(chart, i * step * unit) + 4,
			    FAINT SMALL TO_THE_LEFT, formatted("%g", i * step));
	}
	draw_ticks(chart);
	for (enum layer layer = 0; layer < LAYERS; layer++)
		if (layer != LAYER_MAX || shows_highest)
			drawn |= (unsigned)draw_layer(chart, layer) << layer;
	return drawn;
}

/* The caption goes beside the heading. */
static void end_chart(const struct chart *chart, const char *caption, bool is_main)
{
	canvas_text(chart->canvas, LEFT + WIDTH, chart->canvas->y - 4, FAINT TO_THE_LEFT, caption);
	draw_marks(chart, is_main);
	chart->canvas->y = chart->y + chart->height + LINE_HEIGHT + 4;
}

static void draw_probe_chart(struct chart *chart, const struct probe_chart *kind,
			     const struct record *summary, const struct row *row)
{
	const struct track *track = timeline_track(chart->timeline, summary, row, kind->kind);
	bool is_main = row == summary->rows && kind->kind == main_track_kind(summary);
	double quiet = row->gauges[kind->quiet];
	struct chart_range range;
	const char *unit_name;
	unsigned drawn;

	if (!track)
		return;
	chart->axis_unit = probe_chart_unit(kind, chart->unit, &unit_name);
	range = fill_columns(chart, track);
	chart->range = probe_chart_range(range.bottom, range.top, quiet, chart->axis_unit);
	drawn = begin_chart(
		chart,
		formatted("%s%s, %s (%s is better)", kind->title,
			  row == summary->rows ? "" : formatted(" on %s", row_label(row)),
			  unit_name, kind->better),
		is_main, kind->shows_highest);
	if (!isnan(quiet))
		draw_level(chart, quiet, COLOUR_TEXT, true);
	end_chart(chart,
		  formatted("%s%sdashed, %s %s", drawn >> LAYER_NEAR & 1 ? "red, contention; " : "",
			    drawn >> LAYER_MAX & 1 ? "pale, the worst sample; " : "",
			    gauge_format(kind->quiet, quiet, chart->unit), quiet_in_words(summary)),
		  is_main);
}

static void draw_chart(struct chart *chart, const struct record *summary, const struct row *row,
		       const char *title)
{
	bool is_main = row->scope == SCOPE_MACHINE;
	double highest = 0, peak = NAN;
	const char *caption = "the peak is unknown";
	unsigned drawn;

	/* Sockets share a scale, as do nodes, or an idle one would look as full as a busy one. */
	for (const struct row *like = summary->rows;
	     like < summary->rows + record_layout_size(summary); like++) {
		if (like->scope == row->scope) {
			highest = fmax(highest, like->max_rate);
			peak = fmax(peak, like->limit.peak);
		}
	}
	fill_columns(chart, timeline_track(chart->timeline, summary, row, TRACK_TRAFFIC));
	chart->axis_unit = unit_bytes(chart->unit);
	chart->range = (struct chart_range){ 0, peak };
	if (!(highest <= peak && highest >= PEAK_WORTH_SHOWING * peak && peak >= 1))
		chart->range.top = round_scale(highest < 1 ? 0 : highest, chart->axis_unit);
	drawn = begin_chart(chart, formatted("%s, %s/s", title, unit_names[chart->unit]), is_main,
			    true);
	if (!isnan(row->limit.peak))
		caption = formatted(
			"%s, %s",
			row->limit.peak > chart->range.top ? "the peak is off this scale" : "peak",
			format_peak(row->limit.peak, row->limit.assumed == FLAG_TRUE, chart->unit));
	if (draw_near_limit(chart, row))
		caption = formatted("%s; near the limit above the dashed line", caption);
	if (row->limit.peak <= chart->range.top)
		draw_level(chart, row->limit.peak, COLOUR_TEXT, false);
	end_chart(chart, caption, is_main);
	if (is_main)
		draw_key(chart, drawn);
}

/* A gap that is this many times longer than all the rest would squeeze that out of sight. */
enum { DWARFING_RATIO = 3 };

/*
 * The time to draw. A few samples far from the others, as from a clock that was not set yet, are
 * left out. Of the two sides of a long gap, the one with more slices stays.
 */
static struct span main_span(const struct timeline *timeline, const struct track *track)
{
	int64_t longest_gap = DWARFING_RATIO * (track ? (int64_t)track->count : 0);
	struct span span = timeline->span;

	for (size_t i = 1; track && i < track->count; i++) {
		int64_t before = track->slices[i - 1].number + 1, after = track->slices[i].number;

		if (after - before <= longest_gap)
			continue;
		if (2 * i <= track->count)
			span.first_us = after * timeline->slice_us;
		else
			span.last_us = MIN(span.last_us, before * timeline->slice_us);
	}
	return span;
}

void charts_draw(struct canvas *canvas, const struct record *summary, enum unit unit)
{
	const struct timeline *timeline = summary->timeline;
	struct span span = main_span(timeline, timeline_track(timeline, summary, summary->rows,
							      main_track_kind(summary)));
	struct chart chart = { canvas, .timeline = timeline, span,
			       timeline_fit(span, COLUMNS, timeline->slice_us),
			       .unit = unit_for_rate(unit, summary->rows[MACHINE].max_rate) };
	bool has_traffic = !record_is_probe_only(summary);
	size_t left_out = 0;

	if (span.last_us <= span.first_us)
		return;
	if (memcmp(&span, &timeline->span, sizeof span) != 0)
		canvas_paragraph(
			canvas, URGENT,
			formatted(
				"The charts show only %s, since the other samples lie beyond a long gap. To draw those, use --from and --to.",
				format_span(span)));
	if (timeline->has_overlap)
		canvas_paragraph(
			canvas, URGENT,
			"The clock was set back, so these charts blend the samples that share a time.");
	if (has_traffic)
		draw_chart(&chart, summary, summary->rows,
			   record_pools(summary) ? formatted("The whole machine, without %s",
							     record_pools(summary)) :
						   "The whole machine");
	for (size_t i = 0; i < PROBE_CHARTS; i++)
		draw_probe_chart(&chart, &probe_charts[i], summary, summary->rows);
	for (size_t i = 1, count = record_layout_size(summary); i < count; i++) {
		const struct row *row = &summary->rows[i];

		if (!row_has_own_chart(summary, row))
			continue;
		if (!timeline_track(timeline, summary, row, main_track_kind(summary)))
			left_out++;
		else if (has_traffic)
			draw_chart(&chart, summary, row, capitalised(row_label(row)));
		else
			draw_probe_chart(&chart, probe_charts, summary, row);
	}
	if (left_out > 0)
		canvas_paragraph(canvas, FAINT,
				 formatted("%zu more charts would not fit.", left_out));
}
