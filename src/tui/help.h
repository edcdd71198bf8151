/* The dashboard's help and warnings. */
#pragma once

#include "tui/view.h"

/* The sample's warnings: as many lines as fit under the status, and all of them in the help. */

void draw_warnings(const struct view *view, struct area area);

/* The warnings of the outputs and of the sample that is shown, wrapped. The caller frees them. */
struct name_list warning_lines(const struct view *view, int width);

/* The key bar and the help screen, both from one table. */

void draw_keys(struct view *view, struct area area);
void draw_help(struct view *view, struct area area);
