/* Zooming out beyond the history, and moving through time. The view must have a sample. */
#pragma once

#include "tui/view.h"

/* These move the cursor, and return what the source must do to show its sample. */
struct request zoom_step(struct view *view, bool is_later);
struct request zoom_show_column(struct view *view, int64_t time_us);
struct request zoom_seek(struct view *view, enum goal_kind kind);
struct request zoom_pursue(struct view *view);

/* Whether more has been read since the goal was last pursued, and it can be pursued again. */
bool zoom_has_news(const struct view *view);

void zoom_out(struct view *view);
void zoom_in(struct view *view);

/* 0 gives each sample a column, and INT64_MAX shows all of the time. */
void zoom_set(struct view *view, int64_t column_us);

/* Call this before drawing. It scrolls a graph of this width so that the cursor is in view. */
void zoom_fit(struct view *view, int columns);

/* The time that the column under the cursor stands for. */
struct span zoom_cursor(const struct view *view);
