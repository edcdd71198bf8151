/* The history: a column for each sample, with writes stacked on reads. */
#pragma once

#include "tui/view.h"

void draw_graph(struct view *view, struct area area);

/* The history of the process or cgroup that is open, against the total. It cannot be zoomed. */
void draw_opened_graph(struct view *view, struct area area);

void draw_probe_graph(struct view *view, struct area area, const struct probe_chart *chart);

/* The width of a graph in this area, without its axis. */
int graph_columns(struct area area);
