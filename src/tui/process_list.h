/* Draws who is using the memory: processes, cgroups, or resctrl's groups. Both need a sample. */
#pragma once

#include "tui/view.h"

void draw_list(struct view *view, struct area area);

/* The figures and the full names of the row that has been opened. */
void draw_opened(struct view *view, struct area area);
