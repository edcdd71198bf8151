/* The frame of the graph. */
#pragma once

#include "tui/screen.h"
#include "tui/view.h"

enum { AXIS_COLUMNS = 7 };

/* Its places are counted from the right. */
struct plot {
	struct area area;
	size_t newest; /* the age of the sample at the right edge, unless zoomed out */
	int count;     /* of places */
	int step;      /* columns for each */
	int cursor;    /* its place */
	double top;    /* bytes per second, or seconds */
	double unit;   /* what 1 on the axis stands for */
};

static inline struct pen pen_for(const struct plot *plot, int place, int row)
{
	struct pen pen = pen_at(plot->area, row);

	pen.x = pen.end - (place + 1) * plot->step;
	return pen;
}

/* NULL where the history has none. */
static inline const struct moment *moment_at(const struct view *view, const struct plot *plot,
					     int place)
{
	return history_at(&view->history, plot->newest + (size_t)place);
}

void draw_value_axis(const struct plot *plot);

/* How long ago, or when zoomed out, the time of day. */
void draw_time_axis(const struct view *view, const struct plot *plot);
