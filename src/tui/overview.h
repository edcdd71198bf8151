/* The lines at the top of the screen. Only the header may be drawn before the first sample. */
#pragma once

#include "tui/view.h"

void draw_header(const struct view *view, struct area area);
void draw_total(const struct view *view, struct area area);
void draw_figures(const struct view *view, struct area area); /* the reads and the writes */
void draw_period(const struct view *view, struct area area); /* the mean, the highest and the sum */
void draw_gauges(const struct view *view, struct area area);
void draw_status(const struct view *view, struct area area);

bool has_gauges(const struct record *sample);
