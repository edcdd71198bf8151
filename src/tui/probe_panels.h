/* The probe's figures in words and numbers. All need a sample. */
#pragma once

#include "tui/view.h"

/* Beside counters. */
void draw_probe_line(const struct view *view, struct area area);

/* On the probe's own screen. The table has a heading if it has three rows; the notes have two. */
void draw_probe_question(struct area area);
void draw_probe_table(const struct view *view, struct area area);
void draw_probe_notes(const struct view *view, struct area area);
