/* The top of the screen, which has the answer. Only the header may be drawn before a sample. */
#pragma once

#include "tui/view.h"

void draw_header(const struct view *view, struct area area);
void draw_total(const struct view *view, struct area area);
void draw_figures(const struct view *view, struct area area);
void draw_gauges(const struct view *view, struct area area);
void draw_status(const struct view *view, struct area area);

bool has_gauges(const struct record *sample);
