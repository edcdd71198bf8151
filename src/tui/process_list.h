/* Who is using the memory: processes, cgroups, or resctrl's groups. */
#pragma once

#include "tui/view.h"

/* How many lines it could fill. */
int processes_wanted_rows(const struct view *view);

void draw_processes(struct view *view, struct area area);
