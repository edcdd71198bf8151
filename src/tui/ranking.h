/* The estimated shares of processes, or of their cgroups. */
#pragma once

#include "tui/view.h"

void draw_processes(struct view *view, struct area area);
