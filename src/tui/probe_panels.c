#include "tui/probe_panels.h"

#include "analysis/contention.h"
#include "base/memory.h"
#include "base/text.h"

enum { LABEL_COLUMNS = 17, FIGURE_COLUMNS = 13, CHANGE_COLUMNS = 8 };

void draw_probe_line(const struct view *view, struct area area)
{
	const double *values = view_moment(view)->sample.rows[MACHINE].gauges;
	struct pen pen = pen_at(area, 0);

	pen.x += 2;
	pen_write(&pen, STYLE_FAINT, "memory latency");
	pen_write(&pen, STYLE_PLAIN, formatted(" %s", format_latency(values[GAUGE_PROBE_LATENCY])));
	pen_write(&pen, STYLE_FAINT,
		  formatted(" (quiet %s)", format_latency(values[GAUGE_PROBE_QUIET_LATENCY])));
	if (pen_room(&pen) < 20 + FIGURE_COLUMNS)
		return;
	pen_write(&pen, STYLE_FAINT, "   one core can read");
	pen_write(&pen, STYLE_PLAIN,
		  formatted(" %s", format_rate(values[GAUGE_PROBE_RATE], view_unit(view))));
}

void draw_probe_question(struct area area)
{
	struct pen pen = pen_at(area, 0);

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
	const struct moment *moment = view_moment(view);
	const double *values = moment->sample.rows[MACHINE].gauges;
	double change = round(100 * (values[chart->gauge] / values[chart->quiet] - 1)) + 0;
	double mean = weighted_mean_of(&moment->running.gauges[chart->gauge]);
	enum unit unit = view_unit(view);

	pen_field(&pen, STYLE_STRONG, -LABEL_COLUMNS, chart->title);
	draw_cell(&pen, STYLE_STRONG, FIGURE_COLUMNS,
		  gauge_format(chart->gauge, values[chart->gauge], unit));
	draw_cell(&pen, STYLE_PLAIN, FIGURE_COLUMNS,
		  gauge_format(chart->quiet, values[chart->quiet], unit));
	draw_cell(&pen, STYLE_PLAIN, CHANGE_COLUMNS,
		  isfinite(change) ? formatted("%+.0f%%", change) : "-");
	draw_cell(&pen, STYLE_PLAIN, FIGURE_COLUMNS, gauge_format(chart->gauge, mean, unit));
}

void draw_probe_table(const struct view *view, struct area area)
{
	int first_row = area.height - PROBE_CHARTS;
	struct pen pen = pen_at(area, 0);

	/* Without a heading, only the present figures explain themselves. */
	if (first_row == 0)
		area.width = LABEL_COLUMNS + FIGURE_COLUMNS;
	if (first_row > 0) {
		pen.x += LABEL_COLUMNS;
		draw_cell(&pen, STYLE_FAINT, FIGURE_COLUMNS,
			  view_shows_past(view) ? "then" : "now");
		draw_cell(&pen, STYLE_FAINT, FIGURE_COLUMNS, "quiet");
		draw_cell(&pen, STYLE_FAINT, CHANGE_COLUMNS, "change");
		draw_cell(&pen, STYLE_FAINT, FIGURE_COLUMNS, "mean");
		if (pen_room(&pen) >= 13)
			pen_write(&pen, STYLE_FAINT,
				  formatted(" over %s",
					    format_duration(view_moment(view)->running.seconds)));
	}
	for (int i = 0; i < PROBE_CHARTS; i++)
		draw_figure(view, pen_at(area, first_row + i), &probe_charts[i]);
}

void draw_probe_notes(const struct view *view, struct area area)
{
	bool is_calibrated = view_moment(view)->sample.probe_calibrated == FLAG_TRUE;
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
