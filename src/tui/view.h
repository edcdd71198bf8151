/* What the panels draw: the history, and the choices that the keys have made. */
#pragma once

#include "base/format.h"
#include "model/consumer.h"
#include "model/timeline.h"
#include "tui/archive.h"
#include "tui/history.h"
#include "tui/screen.h"

enum process_order { BY_SHARE, BY_NAME, BY_PID, PROCESS_ORDERS };

/* Drawing fills in `page`, and brings `first` within the list. */
struct scroll {
	int first;
	int page;
};

/* How much time the graph shows. */
struct zoom {
	int64_t column_us; /* 0 for a sample in each column */
	bool is_whole;	   /* and then drawing fills that in, as it does the next two */
	int64_t right_us;
	int columns;
	int64_t cursor_us; /* 0 to follow the sample that is shown */
};

/* Where a key has asked to go. It is followed up for as long as the recording is being read. */
struct goal {
	enum goal_kind { GOAL_NONE, GOAL_MAXIMUM, GOAL_NEXT_NEAR, GOAL_LAST_NEAR, GOAL_TIME } kind;
	int64_t from_us;
	int64_t reached_us;
	double unread; /* of the recording, when it was last pursued */
	struct typed_time time;
};

struct view {
	struct timeline own_timeline; /* of a feed that is no file */
	struct archive archive;
	struct moment *recalled; /* shown in place of the history's: an old one, or during a seek */
	struct zoom zoom;
	struct goal goal;
	bool is_typing;
	char typed[40];
	char *answer; /* to the last key, or NULL */
	struct history history;
	size_t age; /* of the sample that is shown; past the history, if it is from the archive */
	struct history unseen;	   /* what arrived while the display stood still */
	struct row_totals running; /* the machine's, up to the newest sample */
	unsigned thresholds;	   /* of advice, that it passed */
	const struct playback *playback;
	const struct output_status *outputs;
	enum unit unit;
	bool paused;
	bool paused_by_cursor; /* and not by the space bar */
	bool folded;
	bool fold_is_chosen; /* by the user; until then, by what fits */
	bool helping;
	bool show_processes;
	enum scope list;     /* which ranked rows are shown */
	size_t focus;	     /* 0 for the machine, or which of the rows with a chart, from 1 */
	bool scroll_sockets; /* and not the processes, while both are shown */
	enum process_order order;
	struct scroll sockets, processes, help;
};

static inline const struct timeline *view_timeline(const struct view *view)
{
	return view->playback->timeline ? view->playback->timeline : &view->own_timeline;
}

/* NULL before the first sample. */
static inline const struct moment *view_moment(const struct view *view)
{
	return view->recalled ? view->recalled : history_at(&view->history, view->age);
}

static inline bool view_shows_past(const struct view *view)
{
	return view->age || view->zoom.cursor_us;
}

static inline bool view_is_probe_only(const struct view *view)
{
	return view_moment(view) && record_is_probe_only(&view_moment(view)->sample);
}

/* The row whose history and processes are shown. */
static inline const struct row *view_focus(const struct view *view, const struct record *sample)
{
	size_t count = 0;

	for (size_t i = 0, rows = view->focus ? record_layout_size(sample) : 0; i < rows; i++)
		if (row_has_own_chart(sample, &sample->rows[i]) && ++count == view->focus)
			return &sample->rows[i];
	return &sample->rows[MACHINE];
}

/* One unit serves every rate on the screen. It follows the maximum, so it seldom changes. */
static inline enum unit view_unit(const struct view *view)
{
	return unit_for_rate(view->unit, view_moment(view)->running.max[TOTAL]);
}

/* Shows a copy of this moment in place of the history's, or with NULL ends that. */
static inline void view_recall(struct view *view, const struct moment *moment)
{
	struct moment *copy = moment ? moment_new(&moment->sample, moment->running) : NULL;

	moment_free(view->recalled);
	view->recalled = copy;
}

/* Takes in what arrived while the display stood still. */
static inline void view_catch_up(struct view *view)
{
	while (view->unseen.count > 0)
		history_push(&view->history, history_shift(&view->unseen));
}
