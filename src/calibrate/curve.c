#include "calibrate/curve.h"

#include "base/axis.h"
#include "base/text.h"
#include "output/picture/canvas.h"

#define NO_CURVE "The latency was not measured: the caches could not be flushed here."

enum { ROWS = 8, COLUMN_WIDTH = 9 };
enum {
	LEFT = MARGIN + 44,
	WIDTH = PAGE_WIDTH - 2 * MARGIN - LEFT,
	HEIGHT = 320,
	DOT = 8,
	TICKS = 6
};

static double highest_latency(const struct calibration *calibration)
{
	double highest = 0;

	for (size_t i = 0; i < calibration->curve_count; i++)
		highest = fmax(highest, calibration->curve[i].latency_seconds);
	return highest;
}

/* Between two points, by a straight line. */
static double latency_at(const struct calibration *calibration, int column)
{
	const struct curve_point *before = &calibration->curve[column / COLUMN_WIDTH];
	double share = (double)(column % COLUMN_WIDTH) / COLUMN_WIDTH;

	return share > 0 ?
		       (1 - share) * before->latency_seconds + share * before[1].latency_seconds :
		       before->latency_seconds;
}

/* The points stand at even steps, so that each has its figures below it. */
void curve_write_text(const struct calibration *calibration, enum unit unit, struct buffer *out)
{
	double step = round_step(highest_latency(calibration) * 1e9 / ROWS) / 1e9;
	int count = (int)calibration->curve_count;

	if (count == 0) {
		buffer_puts(out, "\n" NO_CURVE "\n");
		return;
	}
	unit = unit_for_rate(unit, calibration_peak(calibration));
	buffer_puts(out, "\nLatency from load to use, as the other CPUs read more and more\n");
	for (long row = lround(highest_latency(calibration) / step); row >= 0; row--) {
		const char *line = "";
		int blanks = COLUMN_WIDTH - 4;

		for (int column = 0; column <= (count - 1) * COLUMN_WIDTH; column++, blanks++) {
			if (lround(latency_at(calibration, column) / step) == row) {
				line = formatted("%s%*s%c", line, blanks, "",
						 column % COLUMN_WIDTH ? '.' : 'o');
				blanks = -1;
			}
		}
		buffer_printf(out, "%5.4g ns |%s\n", (double)row * step * 1e9, line);
	}
	buffer_printf(out, "%8s ", formatted("%s/s", unit_names[unit]));
	for (int i = 0; i < count; i++)
		buffer_printf(out, "%*s", COLUMN_WIDTH,
			      format_figure(calibration->curve[i].rate / unit_bytes(unit)));
	buffer_printf(out, "\n%8s ", "ns");
	for (int i = 0; i < count; i++)
		buffer_printf(out, "%*.1f", COLUMN_WIDTH,
			      calibration->curve[i].latency_seconds * 1e9);
	buffer_puts(out, "\n");
}

struct plot {
	double foot;
	double right, top; /* bytes per second, and seconds */
};

static double x_of(const struct plot *plot, double rate)
{
	return LEFT + WIDTH * rate / plot->right;
}

static double y_of(const struct plot *plot, double seconds)
{
	return plot->foot - HEIGHT * seconds / plot->top;
}

static void draw_axes(struct canvas *canvas, const struct plot *plot, enum unit unit)
{
	double ns = round_step(plot->top * 1e9 / TICKS),
	       rate = round_step(plot->right / unit_bytes(unit) / TICKS);

	for (int i = 0; i * ns <= plot->top * 1e9; i++) {
		canvas_line(canvas, formatted("M%d %.1fh%d", LEFT, y_of(plot, i * ns / 1e9), WIDTH),
			    COLOUR_RULE, false);
		canvas_text(canvas, LEFT - 8, y_of(plot, i * ns / 1e9) + 4, FAINT SMALL TO_THE_LEFT,
			    formatted("%g", i * ns));
	}
	for (int i = 0; i * rate * unit_bytes(unit) <= plot->right; i++)
		canvas_text(canvas, x_of(plot, i * rate * unit_bytes(unit)),
			    plot->foot + LINE_HEIGHT, FAINT SMALL CENTRED,
			    formatted("%g", i * rate));
	canvas_text(canvas, LEFT + WIDTH / 2.0, plot->foot + 2 * LINE_HEIGHT, CENTRED,
		    formatted("read meanwhile, %s/s", unit_names[unit]));
}

static void draw_curve(struct canvas *canvas, const struct calibration *calibration, enum unit unit)
{
	const struct curve_point *points = calibration->curve;
	struct plot plot = { canvas->y + LINE_HEIGHT + HEIGHT,
			     1.05 * points[calibration->curve_count - 1].rate,
			     1.15 * highest_latency(calibration) };
	const char *path = "";

	draw_axes(canvas, &plot, unit);
	for (size_t i = 0; i < calibration->curve_count; i++) {
		double x = x_of(&plot, points[i].rate), y = y_of(&plot, points[i].latency_seconds);

		path = formatted("%s%c%.1f %.1f", path, i ? 'L' : 'M', x, y);
		canvas_box(canvas, x - DOT / 2.0, y - DOT / 2.0, DOT, DOT, COLOUR_READ);
		canvas_text(canvas, x + (i ? 0 : 2 * DOT), y - DOT - 2, SMALL CENTRED,
			    format_latency(points[i].latency_seconds));
	}
	canvas_line(canvas, path, COLOUR_READ, false);
	canvas->y = plot.foot + 3 * LINE_HEIGHT;
}

void curve_write_svg(const struct calibration *calibration, const char *host, enum unit unit,
		     struct buffer *out)
{
	const char *title = formatted("Memory latency under load on %s",
				      shortened(text_or(host, "this machine"), 40));
	struct canvas canvas = { 0 };

	unit = unit_for_rate(unit, calibration_peak(calibration));
	canvas_text(&canvas, MARGIN, canvas.y += 44, STRONG " font-size='22'", title);
	canvas.y += 4;
	canvas_paragraph(
		&canvas, FAINT,
		"One CPU follows a chain of cache misses while the others read more and more. By imctop --calibrate.");
	canvas_heading(&canvas, "From load to use, ns");
	if (calibration->curve_count > 0)
		draw_curve(&canvas, calibration, unit);
	else
		canvas_paragraph(&canvas, URGENT, NO_CURVE);
	canvas_paragraph(&canvas, "",
			 formatted("With all %zu thread%s, it reads %s and copies %s.",
				   calibration->threads, text_plural(calibration->threads),
				   format_rate(calibration->read_rate, unit),
				   format_rate(calibration->copy_rate, unit)));
	if (calibration_objection(calibration))
		canvas_paragraph(&canvas, URGENT,
				 formatted("Warning: %s.", calibration_objection(calibration)));
	canvas_write(&canvas, title, out);
}
