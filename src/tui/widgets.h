/* Pieces that several panels share. */
#pragma once

#include "tui/view.h"

/* A rule with a title, across the pen's room. */
void draw_title(struct pen pen, enum style style, const char *title);

/* Whether the writes are large enough that every bar and graph must show them. */
static inline bool has_notable_writes(const struct flow *flow)
{
	return flow->rate[WRITE] > 0.02 * flow->rate[TOTAL];
}

/* Draws the reads, then the writes, in `width` columns that stand for `full` bytes per second. */
void draw_bar(struct pen *pen, int width, const struct flow *flow, double full);

/* " of socket 1", for a title; or "" if no socket is picked. */
const char *of_focus(const struct view *view);

/* A share of the peak, marked if that is only approximate. */
const char *format_utilization(const struct limit *limit);

/* Keeps the page within a list of `rows`. Returns a label with the rows above and below it. */
const char *scroll_fit(struct scroll *scroll, int rows, int page);
