#include "report/plot.h"

#include <float.h>

#include "base/axis.h"
#include "base/text.h"

/* If the scale reached a peak that is far above the traffic, the traffic would be a flat line. */
#define PEAK_WORTH_SHOWING 0.1

enum { XY_HEIGHT = 220, XY_TICKS = 6 };

void plot_fit_rates(struct plot *plot, double highest, double peak, enum unit unit)
{
	plot->axis_unit = unit_bytes(unit);
	plot->top = highest <= peak && highest >= PEAK_WORTH_SHOWING * peak && peak >= 1 ?
			    peak :
			    round_scale(highest < 1 ? 0 : highest, plot->axis_unit);
}

double plot_y(const struct plot *plot, double value)
{
	return plot->y + plot->height * (1 - fmin(value / plot->top, 1));
}

void plot_draw_level(const struct plot *plot, double value, const char *colour, bool is_dashed)
{
	canvas_line(plot->canvas, formatted("M%d %.1fh%d", LEFT, plot_y(plot, value), WIDTH),
		    colour, is_dashed);
}

void plot_draw_scale(const struct plot *plot)
{
	double unit = plot->axis_unit, step = round_step(plot->top / unit * 30 / plot->height);

	for (int i = 0; i * step * unit <= plot->top; i++) {
		plot_draw_level(plot, i * step * unit, COLOUR_RULE, false);
		canvas_text(plot->canvas, LEFT - 6, plot_y(plot, i * step * unit) + 4,
			    FAINT SMALL TO_THE_LEFT, formatted("%g", i * step));
	}
}

void plot_draw_peak(const struct plot *plot, const struct limit *limit, enum unit unit,
		    const char *remark)
{
	const char *text =
		isnan(limit->peak) ?
			"the peak is unknown" :
			formatted("%s, %s",
				  limit->peak > plot->top ? "the peak is off this scale" : "peak",
				  format_peak(limit->peak, limit->assumed == FLAG_TRUE, unit));

	if (limit->peak <= plot->top)
		plot_draw_level(plot, limit->peak, COLOUR_TEXT, false);
	canvas_text(plot->canvas, LEFT + WIDTH, plot->canvas->y - 4, FAINT TO_THE_LEFT,
		    formatted("%s%s", text, remark));
}

double xy_chart_highest(const struct xy_chart *chart)
{
	double highest = DBL_MIN;

	for (const struct xy_line *line = chart->lines; line < chart->lines + 2; line++)
		for (size_t i = 0; i < line->count; i++)
			highest = fmax(highest, line->y[i]);
	return highest;
}

/* `scale` is the width of one unit of x. The labels go `rise` above the points. */
static void draw_xy_line(const struct plot *plot, const struct xy_line *line, double scale,
			 const char *colour, double rise)
{
	const char *path = "", *label = formatted(CENTRED SMALL " fill='%s'", colour);
	double x = 0, y = 0;

	for (size_t i = 0; i < line->count; i++) {
		x = LEFT + scale * line->x[i];
		y = plot_y(plot, line->y[i]);
		path = formatted("%s%c%.1f %.1f", path, i ? 'L' : 'M', x, y);
		canvas_box(plot->canvas, x - DOT / 2.0, y - DOT / 2.0, DOT, DOT, colour);
		canvas_text(plot->canvas, x, y - rise, label, format_figure(line->y[i]));
	}
	if (line->count == 0)
		return;
	canvas_line(plot->canvas, path, colour, false);
	canvas_text(plot->canvas, x, y - rise - copysign(13, rise),
		    formatted(TO_THE_LEFT " fill='%s'", colour), text_or(line->name, ""));
}

void xy_chart_draw(struct canvas *canvas, const struct xy_chart *chart)
{
	struct plot plot = { canvas, canvas->y + LINE_HEIGHT, XY_HEIGHT,
			     1.2 * fmax(xy_chart_highest(chart), 1e-3), 1 };
	double right = 1e-3, step, foot = plot.y + plot.height;

	for (const struct xy_line *line = chart->lines; line < chart->lines + 2; line++)
		right = fmax(right, line->count ? 1.05 * line->x[line->count - 1] : 0);
	step = fmax(round_step(right / XY_TICKS), chart->x_is_count);
	plot_draw_scale(&plot);
	canvas_text(canvas, LEFT, plot.y - 4, FAINT SMALL, chart->y_name);
	for (int i = 0; i * step <= right; i++)
		canvas_text(canvas, LEFT + WIDTH * i * step / right, foot + LINE_HEIGHT,
			    FAINT SMALL CENTRED, formatted("%g", i * step));
	canvas->y = foot + 2 * LINE_HEIGHT;
	canvas_text(canvas, LEFT + WIDTH / 2.0, canvas->y, CENTRED, chart->x_name);
	draw_xy_line(&plot, &chart->lines[0], WIDTH / right, COLOUR_READ, -17);
	draw_xy_line(&plot, &chart->lines[1], WIDTH / right, COLOUR_WRITE, 9);
	if (chart->marked_x > 0)
		canvas_line(canvas,
			    formatted("M%.1f %.1fv-%d", LEFT + WIDTH * chart->marked_x / right,
				      foot, XY_HEIGHT),
			    COLOUR_URGENT, true);
}
