/* The estimated shares of processes, or of their cgroups. */
#pragma once

#include "tui/view.h"

/* How many lines it could fill. */
int processes_wanted_rows(const struct view *view);

void draw_processes(struct view *view, struct area area);
