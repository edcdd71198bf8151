#include "calibrate/picture.h"

#include "base/axis.h"
#include "base/text.h"
#include "calibrate/curve.h"
#include "calibrate/map_tables.h"
#include "output/picture/canvas.h"

enum {
	LEFT = MARGIN + 44,
	WIDTH = PAGE_WIDTH - 2 * MARGIN - LEFT,
	HEIGHT = 240,
	DOT = 8,
	TICKS = 6,
	BAR_LEFT = MARGIN + 170,
	BAR_WIDTH = PAGE_WIDTH - 2 * MARGIN - BAR_LEFT - 100,
};

/* Both axes begin at 0, and are in the units that they show. */
struct chart {
	struct canvas *canvas;
	double foot, right, top;
	const char *path; /* of the line so far */
};

static double x_of(const struct chart *chart, double x)
{
	return LEFT + WIDTH * x / chart->right;
}

static double y_of(const struct chart *chart, double y)
{
	return chart->foot - HEIGHT * y / chart->top;
}

/* `least_step` keeps the ticks of a count whole. */
static struct chart begin_chart(struct canvas *canvas, double right, double top, const char *label,
				double least_step)
{
	struct chart chart = { canvas, canvas->y + LINE_HEIGHT + HEIGHT, 1.05 * right, 1.15 * top,
			       "" };
	double up = round_step(chart.top / TICKS),
	       across = fmax(round_step(chart.right / TICKS), least_step);

	for (int i = 0; i * up <= chart.top; i++) {
		canvas_line(canvas, formatted("M%d %.1fh%d", LEFT, y_of(&chart, i * up), WIDTH),
			    COLOUR_RULE, false);
		canvas_text(canvas, LEFT - 8, y_of(&chart, i * up) + 4, FAINT SMALL TO_THE_LEFT,
			    formatted("%g", i * up));
	}
	for (int i = 0; i * across <= chart.right; i++)
		canvas_text(canvas, x_of(&chart, i * across), chart.foot + LINE_HEIGHT,
			    FAINT SMALL CENTRED, formatted("%g", i * across));
	canvas_text(canvas, LEFT + WIDTH / 2.0, chart.foot + 2 * LINE_HEIGHT, CENTRED, label);
	canvas->y = chart.foot + 2 * LINE_HEIGHT;
	return chart;
}

static void add_point(struct chart *chart, double x, double y, const char *colour)
{
	chart->path = formatted("%s%c%.1f %.1f", chart->path, *chart->path ? 'L' : 'M',
				x_of(chart, x), y_of(chart, y));
	canvas_box(chart->canvas, x_of(chart, x) - DOT / 2.0, y_of(chart, y) - DOT / 2.0, DOT, DOT,
		   colour);
}

static void end_line(struct chart *chart, const char *colour)
{
	if (*chart->path)
		canvas_line(chart->canvas, chart->path, colour, false);
	chart->path = "";
}

static void mark_x(const struct chart *chart, double x)
{
	canvas_line(chart->canvas, formatted("M%.1f %.1fv-%d", x_of(chart, x), chart->foot, HEIGHT),
		    COLOUR_URGENT, true);
}

static double highest_rate(const struct curve *curve)
{
	return curve->count > 0 ? curve->points[curve->count - 1].rate : 0;
}

static void draw_curve(struct chart *chart, const struct curve *curve, enum unit unit,
		       const char *colour)
{
	for (size_t i = 0; i < curve->count; i++)
		add_point(chart, curve->points[i].rate / unit_bytes(unit),
			  curve->points[i].latency_seconds * 1e9, colour);
	end_line(chart, colour);
}

static void draw_latency(struct canvas *canvas, const struct calibration *calibration,
			 enum unit unit)
{
	const struct curve *reads = &calibration->curve, *mixed = &calibration->mixed_curve;
	struct chart chart;

	canvas_heading(canvas,
		       "Load-to-use latency in ns, as the other CPUs read (blue) or copy (orange)");
	if (reads->count == 0) {
		canvas_paragraph(canvas, URGENT, NO_CURVE);
		return;
	}
	chart = begin_chart(canvas,
			    fmax(highest_rate(reads), highest_rate(mixed)) / unit_bytes(unit),
			    fmax(curve_highest_latency(reads), curve_highest_latency(mixed)) * 1e9,
			    formatted("memory traffic, %s/s", unit_names[unit]), 0);
	draw_curve(&chart, reads, unit, COLOUR_READ);
	draw_curve(&chart, mixed, unit, COLOUR_WRITE);
	if (calibration->map.knee_rate > 0)
		mark_x(&chart, calibration->map.knee_rate / unit_bytes(unit));
	if (curve_has_idle_point(reads))
		canvas_paragraph(canvas, "",
				 formatted("When idle, the latency is %s.",
					   format_latency(reads->points->latency_seconds)));
	if (mixed->count > 0)
		canvas_paragraph(canvas, "", curve_describe_knee(calibration, unit));
}

static void draw_scaling(struct canvas *canvas, const struct memory_map *map, enum unit unit)
{
	struct map_table table = map_table_of_threads(map, unit);
	struct chart chart;
	double best = 0;

	grid_free(&table.grid);
	for (size_t i = 0; i < map->scaling_count; i++)
		best = fmax(best, map->scaling[i].rate / unit_bytes(unit));
	if (map->scaling_count < 2 || best == 0)
		return;
	canvas_heading(canvas, formatted("%s. In %s/s", table.title, unit_names[unit]));
	chart = begin_chart(canvas, map->scaling[map->scaling_count - 1].threads, best, "threads",
			    1);
	for (size_t i = 0; i < map->scaling_count; i++)
		add_point(&chart, map->scaling[i].threads, map->scaling[i].rate / unit_bytes(unit),
			  COLOUR_READ);
	end_line(&chart, COLOUR_READ);
	mark_x(&chart, map->enough_threads);
}

static void draw_bar(struct canvas *canvas, const char *name, double rate, double most,
		     enum unit unit)
{
	double y = canvas->y += LINE_HEIGHT, width = BAR_WIDTH * fmin(rate / most, 1);

	canvas_text(canvas, MARGIN, y, "", name);
	canvas_box(canvas, BAR_LEFT, y - 11, width, 12, COLOUR_READ);
	canvas_text(canvas, BAR_LEFT + width + 8, y, "", format_rate(rate, unit));
}

static void draw_limits(struct canvas *canvas, const struct calibration *calibration,
			enum unit unit)
{
	const struct memory_map *map = &calibration->map;
	const struct parts *nodes = &calibration->nodes, *sockets = &calibration->sockets;
	double most = calibration_peak(calibration);

	canvas_heading(canvas, "The limits");
	draw_bar(canvas, "one core", map->core_rate, most, unit);
	for (size_t i = 0; i < map->die_count; i++)
		if (map->dies[i].is_measured)
			draw_bar(canvas, formatted("die %d", map->dies[i].id), map->dies[i].rate,
				 most, unit);
	for (size_t i = 0; i < nodes->count && nodes->count > sockets->count; i++)
		draw_bar(canvas, formatted("node %d", nodes->items[i].id), nodes->items[i].rate,
			 most, unit);
	for (size_t i = 0; i < sockets->count && sockets->count > 1; i++)
		draw_bar(canvas, formatted("socket %d", sockets->items[i].id),
			 sockets->items[i].rate, most, unit);
	draw_bar(canvas, "the machine", most, most, unit);
}

static void draw_table(struct canvas *canvas, struct map_table table)
{
	if (grid_rows(&table.grid) > 0) {
		canvas_heading(canvas, table.title);
		canvas_table(canvas, &table.grid);
	}
	grid_free(&table.grid);
}

void calibration_write_svg(const struct calibration *calibration, const char *host, enum unit unit,
			   struct buffer *out)
{
	const char *title =
		formatted("The memory of %s", shortened(text_or(host, "this machine"), 40));
	struct canvas canvas = { 0 };

	unit = unit_for_rate(unit, calibration_peak(calibration));
	canvas_text(&canvas, MARGIN, canvas.y += 44, STRONG " font-size='22'", title);
	canvas.y += 4;
	canvas_paragraph(
		&canvas, FAINT,
		formatted(
			"By imctop --calibrate. With all %zu thread%s, it reads %s, copies %s and writes %s.",
			calibration->threads, text_plural(calibration->threads),
			format_rate(calibration->read_rate, unit),
			format_rate(calibration->copy_rate, unit),
			format_rate(calibration->write_rate, unit)));
	if (calibration_objection(calibration))
		canvas_paragraph(&canvas, URGENT,
				 formatted("Warning: %s.", calibration_objection(calibration)));
	draw_limits(&canvas, calibration, unit);
	draw_scaling(&canvas, &calibration->map, unit);
	draw_latency(&canvas, calibration, unit);
	draw_table(&canvas, map_table_of_paths(&calibration->map, unit, false));
	draw_table(&canvas, map_table_of_paths(&calibration->map, unit, true));
	if (map_has_copied_figures(&calibration->map, false))
		canvas_paragraph(&canvas, FAINT, MAP_COPIED);
	canvas_write(&canvas, title, out);
}
