#include "report/series_charts.h"

#include "analysis/sweep.h"
#include "base/axis.h"
#include "base/text.h"
#include "model/figure.h"
#include "report/plot.h"
#include "report/report.h"

#define COLOUR_BEFORE "#9aa7b4"
#define COLOUR_AFTER COLOUR_READ
#define COLOUR_ENOUGH "#e3f1e8"

enum { PANEL_WIDTH = (PAGE_WIDTH - 2 * MARGIN) / 2, PANEL_HEIGHT = 84 };
enum { BAR_LEFT = 48, BAR_LENGTH = 290, BAR_HEIGHT = 18 };
enum { PLOT_HEIGHT = 170, MOST_LABELS = 16 };

static void draw_bar(struct canvas *canvas, double x, double y, const struct row *figure,
		     bool is_before, enum unit unit)
{
	const struct spread *spread = is_before ? &figure->series.before : &figure->series.after;
	double scale =
		BAR_LENGTH / fmax(fmax(figure->series.before.max, figure->series.after.max), 1e-9);
	double left = x + BAR_LEFT, middle = spread_middle(spread);

	canvas_text(canvas, x, y + 13, FAINT, is_before ? "before" : "after");
	if (!isnan(middle))
		canvas_box(canvas, left, y, fmax(fmin(scale * middle, BAR_LENGTH), 1), BAR_HEIGHT,
			   is_before ? COLOUR_BEFORE : COLOUR_AFTER);
	if (spread->runs > 1 && spread->min <= spread->max)
		canvas_line(canvas,
			    formatted("M%.1f %.0fv10m0 -5H%.1fm0 -5v10", left + scale * spread->min,
				      y + 4, left + scale * spread->max),
			    COLOUR_TEXT, false);
	canvas_text(canvas, left + fmax(scale * spread->max, 0) + 8, y + 13, "",
		    figure_format(figure->name, middle, unit));
}

static void draw_comparison(struct canvas *canvas, const struct record *comparison, enum unit unit)
{
	size_t drawn = 0;

	for (const struct figure_name *next = figure_names; next->key; next++) {
		const struct row *figure = figure_find(comparison, comparison->rows, next->key);
		double x = MARGIN + (double)(drawn % 2) * PANEL_WIDTH;
		const char *judgement;

		if (!figure || !(next->shown & IN_BARS) ||
		    isnan(figure_add(figure->series.before.mean, figure->series.after.mean)))
			continue;
		if (drawn++ % 2 == 0)
			canvas->y += PANEL_HEIGHT;
		judgement = series_judgement(&figure->series);
		canvas_text(canvas, x, canvas->y - 52, STRONG " font-size='15'",
			    formatted("%s: %s%s%s", capitalised(next->name),
				      series_change_text(&figure->series), *judgement ? ", " : "",
				      judgement));
		draw_bar(canvas, x, canvas->y - 42, figure, true, unit);
		draw_bar(canvas, x, canvas->y - 20, figure, false, unit);
	}
}

/* One figure plotted against the sweep's values, which are evenly spaced whatever they are. */
struct sweep_chart {
	struct plot plot;
	const struct record *sweep;
	const char *key;
	double step;
};

static struct spread spread_at(const struct sweep_chart *chart, const struct row *point,
			       bool is_before)
{
	struct series_part figure = figure_spreads(chart->sweep, point, chart->key);

	if (!is_before && !point_succeeded(point))
		figure.after.median = figure.after.max = NAN;
	return is_before ? figure.before : figure.after;
}

static double highest_of(const struct sweep_chart *chart)
{
	double highest = 0;

	FOR_EACH_ROW(point, chart->sweep, SCOPE_POINT)
		highest = fmax(highest, fmax(spread_at(chart, point, true).max,
					     spread_at(chart, point, false).max));
	return highest;
}

static void draw_side(const struct sweep_chart *chart, bool is_before)
{
	const struct plot *plot = &chart->plot;
	const char *colour = is_before ? COLOUR_BEFORE : COLOUR_AFTER;
	struct buffer path = { 0 };
	double x = LEFT - chart->step / 2;
	bool is_joined = false;

	FOR_EACH_ROW(point, chart->sweep, SCOPE_POINT) {
		struct spread spread = spread_at(chart, point, is_before);
		double y = plot_y(plot, spread.median);

		x += chart->step;
		if (!isnan(spread.median)) {
			buffer_printf(&path, "%c%.1f %.1f", is_joined ? 'L' : 'M', x, y);
			canvas_box(plot->canvas, x - DOT / 2.0, y - DOT / 2.0, DOT, DOT, colour);
			if (spread.runs > 1)
				buffer_printf(&path, "M%.1f %.1fh12m-6 0V%.1fm-6 0h12M%.1f %.1f",
					      x - 6, plot_y(plot, spread.min),
					      plot_y(plot, spread.max), x, y);
		}
		is_joined = !isnan(spread.median);
	}
	if (path.data)
		canvas_line(plot->canvas, path.data, colour, false);
	buffer_free(&path);
}

static void draw_values(const struct sweep_chart *chart)
{
	const struct plot *plot = &chart->plot;
	size_t every = (size_t)ceil(WIDTH / chart->step / MOST_LABELS - 1e-9), index = 0;
	int letters = (int)(chart->step * (double)every / LETTER_WIDTH);

	FOR_EACH_ROW(point, chart->sweep, SCOPE_POINT) {
		double left = LEFT + chart->step * (double)index, x = left + chart->step / 2;

		if (text_equals(point->name, chart->sweep->enough)) {
			canvas_box(plot->canvas, left, plot->y, chart->step, plot->height,
				   COLOUR_ENOUGH);
			canvas_text(plot->canvas, x, plot->y + 14, FAINT SMALL CENTRED, "enough");
		}
		if (!point_succeeded(point))
			canvas_text(plot->canvas, x, plot_y(plot, 0) - 8, URGENT SMALL CENTRED,
				    "failed");
		if (index++ % every == 0)
			canvas_text(plot->canvas, x, plot_y(plot, 0) + LINE_HEIGHT, CENTRED,
				    shortened(point->name, letters));
	}
}

/* `limit` may be NULL. */
static void draw_sweep_chart(struct sweep_chart *chart, const char *what, const struct limit *limit,
			     enum unit unit)
{
	struct plot *plot = &chart->plot;

	canvas_heading(plot->canvas,
		       formatted("%s, by %s", what,
				 shortened(text_or(chart->sweep->series.name, "value"), 24)));
	plot->y = plot->canvas->y + 8;
	draw_values(chart);
	plot_draw_scale(plot);
	if (limit)
		plot_draw_peak(plot, limit, unit, "");
	draw_side(chart, true);
	draw_side(chart, false);
	plot->canvas->y = plot->y + plot->height + LINE_HEIGHT + 4;
}

static void draw_sweep(struct canvas *canvas, const struct record *sweep, enum unit unit)
{
	struct sweep_chart chart = { { canvas, .height = PLOT_HEIGHT },
				     sweep,
				     "interval_seconds",
				     (double)WIDTH / (double)record_count(sweep, sweep->rows,
									  SCOPE_POINT) };
	const struct limit *limit = &sweep->rows[MACHINE].limit;
	bool is_short = highest_of(&chart) < 1;

	chart.plot.axis_unit = is_short ? 1e-3 : 1;
	chart.plot.top = round_scale(highest_of(&chart), chart.plot.axis_unit);
	draw_sweep_chart(&chart, is_short ? "Time, ms" : "Time, s", NULL, unit);
	if (!record_is_probe_only(sweep)) {
		chart.key = "total_bytes_per_second";
		unit = unit_for_rate(unit, highest_of(&chart));
		plot_fit_rates(&chart.plot, highest_of(&chart), limit->peak, unit);
		draw_sweep_chart(&chart, formatted("Bandwidth, %s/s", unit_names[unit]), limit,
				 unit);
	}
}

void series_charts_draw(struct canvas *canvas, const struct record *record, enum unit unit)
{
	bool has_points = record_count(record, record->rows, SCOPE_POINT) > 0;

	(has_points ? draw_sweep : draw_comparison)(canvas, record, unit);
	canvas->y += 6;
	canvas_paragraph(
		canvas, FAINT,
		formatted("%sA line with two ends spans the runs, from the lowest to the highest.",
			  has_points && record->type == RECORD_COMPARISON ?
				  "Grey is before, and blue is after. " :
				  ""));
}
