/* The dashboard's panels of figures for the whole machine. */
#pragma once

#include "tui/view.h"

/* The lines at the top of the screen. Only the header may be drawn before the first sample. */

void draw_header(const struct view *view, struct area area);
void draw_total(const struct view *view, struct area area);
void draw_figures(const struct view *view, struct area area); /* the reads and the writes */
void draw_period(const struct view *view, struct area area); /* the mean, the highest and the sum */
void draw_gauges(const struct view *view, struct area area);
void draw_status(const struct view *view, struct area area);
void draw_victims(const struct view *view, struct area area);

bool has_gauges(const struct record *sample);

/* The probe's figures in words and numbers. The view must have a sample. */

/* The single line that the probe gets when there are counters too. */
void draw_probe_line(const struct view *view, struct area area);

/* The parts of the probe's own screen. The table gets a heading if its area has three rows. */
void draw_probe_question(struct area area);
void draw_probe_table(const struct view *view, struct area area);
void draw_probe_notes(const struct view *view, struct area area);
