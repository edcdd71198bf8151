/* Where each panel goes: a pure function of the terminal's size and what there is to show. */
#pragma once

#include <stdbool.h>

enum { LEAST_COLUMNS = 40, LEAST_ROWS = 10, BLOCK_GAP = 2 };

/* A panel that is not shown has no height. */
struct area {
	int x, y, width, height;
};

enum panel {
	PANEL_HEADER,
	PANEL_QUESTION, /* only the probe's screen has this, the notes and a second graph */
	PANEL_TOTAL,
	PANEL_FIGURES, /* one line, or a table of four */
	PANEL_GAUGES,
	PANEL_PROBE, /* one line beside counters; alone, a table */
	PANEL_STATUS,
	PANEL_WARNINGS,
	PANEL_NOTES,
	PANEL_GRAPH, /* these four begin with a title line */
	PANEL_SECOND_GRAPH,
	PANEL_SOCKETS,
	PANEL_PROCESSES,
	PANEL_KEYS,
	PANEL_COUNT,
};

struct contents {
	int sockets;
	int socket_rows; /* of the tallest socket's block */
	bool gauges;
	bool processes;
	int warning_lines;
	int process_rows; /* that would have something on them */
	bool probe;
	bool probe_only;
};

struct layout {
	bool fits;
	struct area areas[PANEL_COUNT];
	int socket_columns; /* blocks side by side */
};

struct layout layout_compute(int columns, int rows, struct contents contents);

/* The rows that all the sockets' blocks need, in so many columns. */
int layout_socket_rows(struct contents contents, int socket_columns);
