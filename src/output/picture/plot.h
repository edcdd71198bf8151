/* What all charts share: a scale that starts at 0, its grid lines, and the peak. */
#pragma once

#include "base/format.h"
#include "model/row.h"
#include "output/picture/canvas.h"

enum { LEFT = MARGIN + 44, WIDTH = PAGE_WIDTH - MARGIN - LEFT };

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
