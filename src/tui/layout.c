#include "tui/layout.h"

#include "base/arithmetic.h"
#include "base/memory.h"

enum {
	GAPS_FROM_ROWS = 30, /* blank lines then separate the panels */
	GAPS_WITH_LIST_FROM_ROWS = 50,
	LEAST_BLOCK_COLUMNS = 37,
	ROOMY_BLOCK_COLUMNS = 150,
	LEAST_SOCKETS_ROWS = 3,
	LEAST_LIST_ROWS = 3,
	LIST_STEP_ROWS = 4, /* a list grows by this much at once, and so only seldom */
	OPENED_ROWS = 4,
	OPENED_GRAPH_ROWS = 7,
	NOTES_ROWS = 2,
	MOST_PROBE_WARNING_ROWS = 4,
};

/* A panel's place in the order from top to bottom. */
struct slot {
	enum panel panel;
	bool follows_gap;
};

static const struct slot counting_screen[] = {
	{ PANEL_TOTAL, true },	  { PANEL_FIGURES, false },  { PANEL_PERIOD, false },
	{ PANEL_GAUGES, false },  { PANEL_PROBE, false },    { PANEL_STATUS, true },
	{ PANEL_VICTIMS, false }, { PANEL_WARNINGS, false }, { PANEL_OPENED, true },
	{ PANEL_GRAPH, true },	  { PANEL_SOCKETS, true },   { PANEL_LIST, true },
};

static const struct slot probe_screen[] = {
	{ PANEL_QUESTION, true }, { PANEL_STATUS, false }, { PANEL_PROBE, true },
	{ PANEL_OPENED, true },	  { PANEL_GRAPH, true },   { PANEL_SECOND_GRAPH, true },
	{ PANEL_LIST, true },	  { PANEL_NOTES, true },   { PANEL_WARNINGS, false },
};

/* The rows of the screen are handed out to the panels, the most important first. */
struct budget {
	int left;
	int rows[PANEL_COUNT];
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

/* Lets a panel grow towards `most` rows, provided that it reaches `least`. */
static void grow(struct budget *budget, enum panel panel, int least, int most)
{
	int rows = MIN(most, budget->rows[panel] + budget->left);

	if (rows < least || rows <= budget->rows[panel])
		return;
	budget->left -= rows - budget->rows[panel];
	budget->rows[panel] = rows;
}

/* Both screens serve these before anything else that can be left out. */
static void plan_list(struct budget *budget, struct contents contents, int screen_rows)
{
	/* This gives 7 rows on a screen of 24, and 18 on one of 40. */
	int rows = MAX((screen_rows - 13) * 2 / 3, 1);
	int needed = (contents.list_rows / LIST_STEP_ROWS + 1) * LIST_STEP_ROWS;

	grow(budget, PANEL_WARNINGS, 1, MIN(contents.warning_lines, 1));
	if (contents.opened) {
		grow(budget, PANEL_GRAPH, LEAST_GRAPH_ROWS, LEAST_GRAPH_ROWS);
		grow(budget, PANEL_OPENED, 1, OPENED_ROWS);
	}
	if (contents.list)
		grow(budget, PANEL_LIST, LEAST_LIST_ROWS,
		     LIST_FRAME_ROWS + MIN(contents.opened ? rows / 2 : rows, needed));
	if (contents.opened)
		grow(budget, PANEL_GRAPH, LEAST_GRAPH_ROWS, OPENED_GRAPH_ROWS);
}

static void plan_probe_screen(struct budget *budget, struct contents contents, int screen_rows)
{
	grow(budget, PANEL_STATUS, 1, 1);
	grow(budget, PANEL_PROBE, 2, 2);
	plan_list(budget, contents, screen_rows);
	grow(budget, PANEL_GRAPH, LEAST_GRAPH_ROWS, LEAST_GRAPH_ROWS);
	grow(budget, PANEL_PROBE, 3, 3);
	grow(budget, PANEL_QUESTION, 1, 1);
	grow(budget, PANEL_WARNINGS, 1, MIN(contents.warning_lines, MOST_PROBE_WARNING_ROWS));
	grow(budget, PANEL_NOTES, NOTES_ROWS, NOTES_ROWS);
	if (!contents.opened)
		grow(budget, PANEL_SECOND_GRAPH, LEAST_GRAPH_ROWS + 1,
		     (budget->rows[PANEL_GRAPH] + budget->left) / 2);
}

/* Lets the sockets grow to at most so many rows. Returns how many stand side by side. */
static int grow_sockets(struct budget *budget, struct contents contents, int width, int most)
{
	int columns;

	most = MIN(MAX(most, budget->rows[PANEL_SOCKETS]),
		   budget->rows[PANEL_SOCKETS] + budget->left);
	columns = choose_columns(contents, width, most - 1);
	grow(budget, PANEL_SOCKETS, 2, MIN(1 + layout_socket_rows(contents, columns), most));
	return columns;
}

/* Returns how many sockets stand side by side. */
static int plan_counting_screen(struct budget *budget, struct contents contents, int width,
				int screen_rows)
{
	/* The single line of a single socket only repeats the total. */
	if (contents.opened || (contents.list && layout_socket_rows(contents, 1) == 1))
		contents.sockets = 0;
	grow(budget, PANEL_TOTAL, 1, 1);
	grow(budget, PANEL_FIGURES, 1, 1);
	grow(budget, PANEL_STATUS, 1, 1);
	plan_list(budget, contents, screen_rows);
	if (contents.wants_channels &&
	    (contents.list || budget->left < LEAST_GRAPH_ROWS + LEAST_SOCKETS_ROWS))
		grow_sockets(budget, contents, width, budget->left);
	grow(budget, PANEL_GRAPH, LEAST_GRAPH_ROWS, LEAST_GRAPH_ROWS);
	grow_sockets(budget, contents, width, LEAST_SOCKETS_ROWS);
	grow(budget, PANEL_VICTIMS, 1, contents.victims);
	grow(budget, PANEL_GRAPH, LEAST_GRAPH_ROWS, LEAST_GRAPH_ROWS + 1);
	grow(budget, PANEL_PROBE, 1, contents.probe);
	grow(budget, PANEL_PERIOD, 1, 1);
	grow(budget, PANEL_GAUGES, 1, contents.gauges);
	grow(budget, PANEL_WARNINGS, 1, MIN(contents.warning_lines, screen_rows / 12));
	return grow_sockets(
		budget, contents, width,
		(budget->rows[PANEL_GRAPH] + budget->rows[PANEL_SOCKETS] + budget->left) * 2 / 3);
}

/* With no budget, counts as if every panel were shown. */
static int count_gaps(const struct slot *slots, size_t count, const struct budget *budget)
{
	int gaps = 0;

	for (const struct slot *slot = slots; slot < slots + count; slot++)
		gaps += slot->follows_gap && (!budget || budget->rows[slot->panel] > 0);
	return gaps;
}

struct layout layout_compute(int columns, int rows, struct contents contents)
{
	const struct slot *slots = contents.probe_only ? probe_screen : counting_screen;
	size_t count = contents.probe_only ? COUNT_OF(probe_screen) : COUNT_OF(counting_screen);
	struct layout layout = { contents, .fits = columns >= LEAST_COLUMNS && rows >= LEAST_ROWS,
				 .socket_columns = 1 };
	int gap = rows >= (contents.list ? GAPS_WITH_LIST_FROM_ROWS : GAPS_FROM_ROWS), y = 1;
	int reserved = gap * count_gaps(slots, count, NULL), width = columns - 2;
	struct budget budget = { rows - 2 - reserved, { 0 } };

	if (!layout.fits)
		return layout;
	if (contents.probe_only)
		plan_probe_screen(&budget, contents, rows);
	else
		layout.socket_columns = plan_counting_screen(&budget, contents, width, rows);
	budget.left += reserved - gap * count_gaps(slots, count, &budget);
	grow(&budget,
	     budget.rows[PANEL_GRAPH] || !budget.rows[PANEL_LIST] ? PANEL_GRAPH : PANEL_LIST,
	     LEAST_GRAPH_ROWS, rows);

	layout.areas[PANEL_HEADER] = (struct area){ 0, 0, columns, 1 };
	layout.areas[PANEL_KEYS] = (struct area){ 0, rows - 1, columns, 1 };
	for (const struct slot *slot = slots; slot < slots + count; slot++) {
		int height = budget.rows[slot->panel];

		y += height > 0 && slot->follows_gap ? gap : 0;
		layout.areas[slot->panel] = (struct area){ 1, y, width, height };
		y += height;
	}
	return layout;
}
