/* What all charts share: a scale that starts at 0, its grid lines, and the peak. */
#pragma once

#include "model/row.h"
#include "report/canvas.h"

enum { LEFT = MARGIN + 44, WIDTH = PAGE_WIDTH - MARGIN - LEFT, DOT = 7 };

struct plot {
	struct canvas *canvas;
	double y, height;
	double top;	  /* bytes per second, or seconds */
	double axis_unit; /* what 1 on the axis stands for */
};

/* Sets the scale for rates up to `highest`. `unit` is not UNIT_AUTO. */
void plot_fit_rates(struct plot *plot, double highest, double peak, enum unit unit);

double plot_y(const struct plot *plot, double value);

/* Draws a horizontal line across the plot. */
void plot_draw_level(const struct plot *plot, double value, const char *colour, bool is_dashed);
void plot_draw_scale(const struct plot *plot);

/*
 * Draws the peak. Its label, and then `remark`, go beside the heading, which must be the last thing
 * on the canvas.
 */
void plot_draw_peak(const struct plot *plot, const struct limit *limit, enum unit unit,
		    const char *remark);

enum { XY_POINT_LIMIT = 32 };

struct xy_line {
	const char *name;			     /* or NULL */
	double x[XY_POINT_LIMIT], y[XY_POINT_LIMIT]; /* in the units of the axes, by rising x */
	size_t count;
};

/* One or two lines over an axis that starts at 0. */
struct xy_chart {
	const char *x_name, *y_name;
	bool x_is_count;
	double marked_x; /* gets a dashed line, unless it is 0 */
	struct xy_line lines[2];
};

double xy_chart_highest(const struct xy_chart *chart);
void xy_chart_draw(struct canvas *canvas, const struct xy_chart *chart);
