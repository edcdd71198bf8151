/* The dashboard's panels. Each draws a part of the view in the area that the layout gave it. */
#pragma once

#include "tui/view.h"

/* Only these three may be drawn before the first sample. */
void draw_header(const struct view *view, struct area area);
void draw_keys(struct view *view, struct area area);
void draw_help(struct view *view, struct area area);

/* The figures of the whole machine. */
void draw_total(struct view *view, struct area area);
void draw_figures(struct view *view, struct area area); /* the reads and the writes */
void draw_period(struct view *view, struct area area);	/* the mean, the highest and the sum */
void draw_gauges(struct view *view, struct area area);
void draw_status(struct view *view, struct area area);
void draw_victims(struct view *view, struct area area);
void draw_warnings(struct view *view, struct area area); /* as many as fit; the help has all */

/* The probe's figures: a single line beside counters, and a table on its own screen. */
void draw_probe(struct view *view, struct area area);
void draw_probe_question(struct view *view, struct area area);
void draw_probe_notes(struct view *view, struct area area);

/* The history: a column for each sample, with writes stacked on reads. */
void draw_graph(struct view *view, struct area area);
void draw_second_graph(struct view *view, struct area area); /* of the probe's screen */

/* A block for each socket: its own row, then one for each channel. */
void draw_sockets(struct view *view, struct area area);

/* Who is using the memory: processes, cgroups, or resctrl's groups. */
void draw_list(struct view *view, struct area area);

/* The figures and the full names of the row that has been opened. */
void draw_opened(struct view *view, struct area area);

/* What the layout and the zoom need to know about the panels. */

bool has_gauges(const struct record *sample);

/* The warnings of the outputs and of the sample that is shown, wrapped. The caller frees them. */
struct name_list warning_lines(const struct view *view, int width);

/* The width of a graph in this area, without its axis. */
int graph_columns(struct area area);

/* Without the channels, a block still has the socket's nodes and HBM. */
int socket_block_rows(const struct record *sample, const struct row *socket, bool show_channels);
