/* The axes of a graph. */
#pragma once

#include "tui/view.h"

enum { AXIS_COLUMNS = 7 };

/* A graph has a place for each sample or stretch of time. Places are counted from the right. */
struct graph {
	struct area area;
	size_t newest; /* the age of the sample at the right edge, unless zoomed out */
	int count;     /* the number of places */
	int step;      /* the width of a place, in columns */
	int cursor;    /* the place of the cursor */
	double top;    /* the value at the top, in bytes per second or in seconds */
	double unit;   /* what 1 on the axis stands for */
};

static inline struct pen pen_for(const struct graph *graph, int place, int row)
{
	struct pen pen = pen_at(graph->area, row);

	pen.x = pen.end - (place + 1) * graph->step;
	return pen;
}

/* Returns NULL if the history has no sample for that place. */
static inline const struct moment *moment_at(const struct view *view, const struct graph *graph,
					     int place)
{
	return history_at(&view->history, graph->newest + (size_t)place);
}

void draw_value_axis(const struct graph *graph);

/* The labels say how long ago a sample was, or when zoomed out, the time of day. */
void draw_time_axis(const struct view *view, const struct graph *graph);
