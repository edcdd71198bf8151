/* Where each panel goes: a pure function of the terminal's size and what there is to show. */
#pragma once

#include <stdbool.h>

enum { LEAST_COLUMNS = 40, LEAST_ROWS = 10, BLOCK_GAP = 2 };

enum { LEAST_GRAPH_ROWS = 4 }; /* a title, two rows of plot and an axis */

/* The lines of a list that are not rows: its title, its headings and the unattributed traffic. */
enum { LIST_FRAME_ROWS = 3 };

/* The height of a panel that is not shown is 0. */
struct area {
	int x, y, width, height;
};

enum panel {
	PANEL_HEADER,
	PANEL_QUESTION, /* only the probe's screen has this, the notes and a second graph */
	PANEL_TOTAL,
	PANEL_FIGURES,
	PANEL_PERIOD,
	PANEL_GAUGES,
	PANEL_PROBE, /* one line beside counters, and a table on the probe's screen */
	PANEL_STATUS,
	PANEL_VICTIMS,
	PANEL_WARNINGS,
	PANEL_NOTES,
	PANEL_GRAPH, /* this and the next four begin with a title line */
	PANEL_SECOND_GRAPH,
	PANEL_SOCKETS,
	PANEL_OPENED, /* the process or cgroup that Enter opened */
	PANEL_LIST,
	PANEL_KEYS,
	PANEL_COUNT,
};

struct contents {
	int sockets;
	int socket_rows;     /* of the tallest socket's block */
	bool wants_channels; /* the user asked for them, so they may take the graph's room */
	bool gauges;
	bool list;
	int list_rows; /* the most that it has needed, so that the layout holds still */
	bool victims;
	bool opened;
	int warning_lines;
	bool probe;
	bool probe_only;
};

struct layout {
	struct contents contents; /* for which it was computed */
	bool fits;
	struct area areas[PANEL_COUNT];
	int socket_columns; /* how many sockets' blocks stand side by side */
};

struct layout layout_compute(int columns, int rows, struct contents contents);

/* The rows that all the sockets' blocks need, in so many columns. */
int layout_socket_rows(struct contents contents, int socket_columns);

static inline bool area_holds(struct area area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}
