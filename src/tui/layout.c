#include "tui/layout.h"

#include <sys/param.h>

enum {
	TABLE_FROM_ROWS = 18, /* the figures become a table */
	GAUGES_FROM_ROWS = 14,
	ROWS_FOR_A_WARNING = 12,
	AIRY_FROM_ROWS = 30, /* blank lines part the panels */
	SIDE_BY_SIDE_FROM_COLUMNS = 140,
	LEAST_BLOCK_COLUMNS = 37,
	ROOMY_BLOCK_COLUMNS = 110,
	LEAST_GRAPH_ROWS = 4, /* a title, two of plot and an axis */
	LEAST_LIST_ROWS = 3,
};

int layout_socket_rows(struct contents contents, int socket_columns)
{
	return (contents.sockets + socket_columns - 1) / socket_columns * contents.socket_rows;
}

/* As few columns as show everything, without blocks growing absurdly wide. */
static int choose_columns(struct contents contents, int width, int rows)
{
	int most = MAX(
		MIN((width + BLOCK_GAP) / (LEAST_BLOCK_COLUMNS + BLOCK_GAP), contents.sockets), 1);
	int columns = MIN(1 + width / ROOMY_BLOCK_COLUMNS, most);

	while (columns < most && layout_socket_rows(contents, columns) > rows)
		columns++;
	/* Eight sockets look better as 4 + 4 than as 7 + 1. */
	while (columns > 1 &&
	       layout_socket_rows(contents, columns - 1) == layout_socket_rows(contents, columns))
		columns--;
	return columns;
}

/* Takes rows off the top of `rest`. */
static struct area take_rows(struct area *rest, int rows, int gap_after)
{
	struct area taken = { rest->x, rest->y, rest->width, rows };
	int used = rows > 0 ? MIN(rows + gap_after, rest->height) : 0;

	rest->y += used;
	rest->height -= used;
	return taken;
}

static int fit_sockets(struct layout *layout, struct contents contents, int width, int most_rows)
{
	layout->socket_columns = choose_columns(contents, width, most_rows - 1);
	return MIN(1 + layout_socket_rows(contents, layout->socket_columns), most_rows);
}

static void share_body(struct layout *layout, struct area body, struct contents contents, int gap)
{
	bool beside = contents.processes && body.width >= SIDE_BY_SIDE_FROM_COLUMNS;
	int socket_width = beside ? body.width / 2 : body.width;
	int lists = body.height * (contents.processes ? 7 : 6) / 10;
	int sockets, processes = 0;

	/* On the smallest screens one panel has it all, and a lone channel needs no table. */
	if (body.height < LEAST_GRAPH_ROWS + LEAST_LIST_ROWS)
		lists = contents.processes || layout_socket_rows(contents, 1) > 2 ? body.height : 0;
	else
		lists = MIN(lists, body.height - LEAST_GRAPH_ROWS - gap);
	if (contents.processes && !beside) {
		/* The sockets get half, and whatever the processes would leave blank. */
		int most =
			MAX(lists / 2, lists - gap - MAX(contents.process_rows, LEAST_LIST_ROWS));

		sockets = lists >= 2 * LEAST_LIST_ROWS ?
				  fit_sockets(layout, contents, socket_width, most) :
				  0;
		processes = lists - sockets - (sockets ? gap : 0);
	} else {
		sockets = fit_sockets(layout, contents, socket_width, lists);
		if (beside)
			processes = sockets = MAX(sockets, lists * 2 / 3);
		lists = sockets;
	}
	if (body.height - lists >= LEAST_GRAPH_ROWS)
		layout->areas[PANEL_GRAPH] = take_rows(&body, body.height - lists - gap, gap);
	if (beside) {
		layout->areas[PANEL_SOCKETS] =
			(struct area){ body.x, body.y, socket_width, sockets };
		body.x += socket_width + BLOCK_GAP;
		body.width -= socket_width + BLOCK_GAP;
	} else {
		layout->areas[PANEL_SOCKETS] = take_rows(&body, sockets, gap);
	}
	layout->areas[PANEL_PROCESSES] = take_rows(&body, processes, 0);
}

static struct area take_last_rows(struct area *rest, int rows)
{
	rest->height -= rows;
	return (struct area){ rest->x, rest->y + rest->height, rest->width, rows };
}

/* The answer, then the two graphs, and at the foot what this screen cannot show. */
static void lay_out_probe(struct layout *layout, struct area rest, struct contents contents,
			  int rows, int gap)
{
	struct area *areas = layout->areas;
	bool is_roomy = rows >= TABLE_FROM_ROWS;

	areas[PANEL_QUESTION] = take_rows(&rest, is_roomy, 0);
	areas[PANEL_STATUS] = take_rows(&rest, 1, gap);
	areas[PANEL_PROBE] = take_rows(&rest, rows >= GAUGES_FROM_ROWS ? 3 : 2, gap);
	areas[PANEL_WARNINGS] =
		take_last_rows(&rest, MIN(contents.warning_lines, MAX(rows / 6, 1)));
	areas[PANEL_NOTES] = take_last_rows(&rest, is_roomy ? 2 : 0);
	take_last_rows(&rest, gap);
	if (contents.processes && rest.height >= LEAST_GRAPH_ROWS + LEAST_LIST_ROWS)
		areas[PANEL_PROCESSES] =
			take_last_rows(&rest, MAX(rest.height / 3, LEAST_LIST_ROWS));
	if (rest.height >= 2 * (LEAST_GRAPH_ROWS + 1) + gap) {
		areas[PANEL_SECOND_GRAPH] = take_last_rows(&rest, (rest.height - gap) / 2);
		take_last_rows(&rest, gap);
	}
	if (rest.height >= LEAST_GRAPH_ROWS)
		areas[PANEL_GRAPH] = rest;
}

struct layout layout_compute(int columns, int rows, struct contents contents)
{
	struct layout layout = { .fits = columns >= LEAST_COLUMNS && rows >= LEAST_ROWS,
				 .socket_columns = 1 };
	struct area rest = { 1, 1, columns - 2, rows - 2 };
	int gap = rows >= AIRY_FROM_ROWS;

	if (!layout.fits)
		return layout;
	layout.areas[PANEL_HEADER] = (struct area){ 0, 0, columns, 1 };
	layout.areas[PANEL_KEYS] = (struct area){ 0, rows - 1, columns, 1 };
	take_rows(&rest, gap, 0);
	if (contents.probe_only) {
		lay_out_probe(&layout, rest, contents, rows, gap);
		return layout;
	}
	layout.areas[PANEL_TOTAL] = take_rows(&rest, 1, gap);
	layout.areas[PANEL_FIGURES] = take_rows(&rest, rows >= TABLE_FROM_ROWS ? 4 : 1, 0);
	layout.areas[PANEL_GAUGES] =
		take_rows(&rest, contents.gauges && rows >= GAUGES_FROM_ROWS, 0);
	layout.areas[PANEL_PROBE] = take_rows(&rest, contents.probe && rows >= GAUGES_FROM_ROWS, 0);
	take_rows(&rest, gap, 0);
	layout.areas[PANEL_STATUS] = take_rows(&rest, 1, 0);
	layout.areas[PANEL_WARNINGS] =
		take_rows(&rest, MIN(contents.warning_lines, MAX(rows / ROWS_FOR_A_WARNING, 1)), 0);
	take_rows(&rest, gap, 0);
	share_body(&layout, rest, contents, gap);
	return layout;
}
