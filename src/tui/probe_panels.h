/* The probe's figures in words and numbers. The view must have a sample. */
#pragma once

#include "tui/view.h"

/* The single line that the probe gets when there are counters too. */
void draw_probe_line(const struct view *view, struct area area);

/* The parts of the probe's own screen. The table gets a heading if its area has three rows. */
void draw_probe_question(struct area area);
void draw_probe_table(const struct view *view, struct area area);
void draw_probe_notes(const struct view *view, struct area area);
