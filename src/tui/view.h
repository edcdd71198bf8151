/* The dashboard's state, and what its panels share. */
#pragma once

#include "base/format.h"
#include "model/stream.h"
#include "model/timeline.h"
#include "tui/history.h"
#include "tui/list.h"
#include "tui/screen.h"

/* What the panels draw: the history, and the choices that the keys have made. */

/* How much time the graph shows. Drawing fills in `right_us` and `columns`. */
struct zoom {
	int64_t column_us; /* 0 for one sample in each column */
	bool is_whole;	   /* all of the time is shown, so drawing chooses `column_us` too */
	int64_t right_us;
	int columns;
	int64_t cursor_us; /* 0 to follow the sample that is shown */
};

/* Where a key has asked to go. The search goes on for as long as the recording is being read. */
struct goal {
	enum goal_kind { GOAL_NONE, GOAL_MAXIMUM, GOAL_NEXT_NEAR, GOAL_LAST_NEAR, GOAL_TIME } kind;
	int64_t from_us;
	int64_t reached_us;
	double unread; /* the share of the recording that was unread at the last search */
	struct typed_time time;
};

/* A part of the screen that responds to the mouse. */
struct spot {
	enum spot_kind { SPOT_KEY, SPOT_HEADING, SPOT_ROWS, SPOT_SOCKETS, SPOT_GRAPH } kind;
	struct area area;
	int value; /* the key, the column, the first row's index, or the age at the graph's right
		      edge */
	int step;  /* in a graph, the width of one sample */
};

enum { SPOT_LIMIT = 64 };

struct view {
	const struct playback *playback;
	const struct output_status *outputs;

	struct history history;
	struct history unseen;	      /* what arrived while the display was paused */
	struct timeline own_timeline; /* used unless the feed is a file, which has its own */
	unsigned thresholds;	      /* those of advice that the newest sample passed */

	size_t age;		   /* of the sample that is shown */
	struct snapshot *recalled; /* shown in place of the history's during a seek */
	struct zoom zoom;
	struct goal goal;
	bool paused;
	bool paused_by_cursor; /* and not by the space bar */

	enum prompt { PROMPT_NONE, PROMPT_TIME, PROMPT_FILTER } prompt;
	char typed_time[TYPED_SIZE];
	char *answer; /* a message about the last key, or NULL */
	bool helping;
	enum unit unit;
	size_t focus; /* 0 for the machine, or which of the rows with a chart, counted from 1 */
	bool show_channels;
	bool scroll_sockets; /* the keys scroll the sockets although a list is shown */
	struct scroll sockets, help;

	bool show_processes;
	int most_listed; /* the most rows of one kind that any sample has had */
	struct list list;
	struct list members; /* the processes of the cgroup that is open */

	struct layout layout; /* this and the spots are those of the latest frame */
	struct spot spots[SPOT_LIMIT];
	size_t spot_count;
};

void view_free(struct view *view);

static inline const struct timeline *view_timeline(const struct view *view)
{
	return view->playback->timeline ? view->playback->timeline : &view->own_timeline;
}

/* NULL before the first sample. */
static inline const struct snapshot *view_snapshot(const struct view *view)
{
	return view->recalled ? view->recalled : history_at(&view->history, view->age);
}

static inline bool view_is_probe_only(const struct view *view)
{
	return view_snapshot(view) && record_is_probe_only(&view_snapshot(view)->sample);
}

/* The machine, or the socket, node or HBM that the user picked. */
const struct row *view_focus(const struct view *view, const struct record *sample);

/* One unit serves every rate on the screen. It follows the maximum, so it seldom changes. */
static inline enum unit view_unit(const struct view *view)
{
	return unit_for_rate(view->unit, view_snapshot(view)->running.max_rate);
}

/* Shows a copy of this snapshot in place of the history's, or with NULL stops doing so. */
void view_recall(struct view *view, const struct snapshot *snapshot);

/* Takes in what arrived while the display was paused. */
void view_catch_up(struct view *view);

/* Pauses, and shows the sample of this age. Does nothing if the history has none. */
void view_show_age(struct view *view, size_t age);

/* The list whose cursor is on the row that has been opened, or NULL if none is open. */
const struct list *view_opened(const struct view *view);

/* The list that is on the screen, or NULL. */
struct list *view_shown_list(struct view *view);

/* Brings the list that is on the screen up to date with the sample that is shown. */
void view_update_list(struct view *view);

void view_add_spot(struct view *view, struct spot spot);

/* Pieces that several panels share. */

/* A rule with a title, across the pen's room. */
void draw_title(struct pen pen, enum style style, const char *title);

/* Whether the writes are large enough that every bar and graph must show them. */
static inline bool has_notable_writes(const struct flow *flow)
{
	return flow->rate[WRITE] > 0.02 * flow->rate[TOTAL];
}

/* Draws the reads, then the writes, in `width` columns that stand for `full` bytes per second. */
void draw_bar(struct pen *pen, int width, const struct flow *flow, double full);

/* A share of the peak, marked if that is only approximate. */
const char *format_utilization(const struct limit *limit);

/* Keeps the page within a list of `rows`. Returns a label with the rows above and below it. */
const char *scroll_fit(struct scroll *scroll, int rows, int page);
