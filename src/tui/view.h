/* What the panels draw: the history, and the choices that the keys have made. */
#pragma once

#include "base/format.h"
#include "tui/history.h"
#include "tui/screen.h"

enum feed {
	FEED_LIVE,
	FEED_PIPE,
	FEED_FILE,
};

/* What only the producer of the samples knows. */
struct playback {
	enum feed feed;
	double interval_seconds; /* live */
	double speed;		 /* these two, of a file */
	double position;
	double silent_seconds; /* of a pipe whose next sample is overdue; else 0 */
	bool ended;
	bool recording;
	const char *notice;	  /* why a key was not obeyed, or NULL */
	const char *task_problem; /* why there are no processes, or NULL */
};

enum process_order { BY_SHARE, BY_NAME, BY_PID, PROCESS_ORDERS };

/* Drawing fills in `page`, and brings `first` within the list. */
struct scroll {
	int first;
	int page;
};

struct view {
	struct history history;
	size_t age; /* of the sample that is shown */
	struct playback playback;
	enum unit unit;
	bool paused;
	bool folded;
	bool fold_is_chosen; /* by the user; until then, by what fits */
	bool helping;
	bool show_processes;
	bool by_cgroup;
	bool scroll_sockets; /* and not the processes, while both are shown */
	enum process_order order;
	struct scroll sockets, processes, help;
};

/* NULL before the first sample. */
static inline const struct moment *view_moment(const struct view *view)
{
	return history_at(&view->history, view->age);
}

/* One unit serves every rate on the screen. It follows the maximum, so it seldom changes. */
static inline enum unit view_unit(const struct view *view)
{
	return unit_for_rate(view->unit, view_moment(view)->running.max[TOTAL]);
}

void draw_frame(struct view *view);

/* The panels. Only the first three may be called before there is a sample. */
void draw_header(const struct view *view, struct area area);
void draw_keys(const struct view *view, struct area area);
void draw_help(struct view *view, struct area area);
void draw_gauge(const struct view *view, struct area area);
void draw_figures(const struct view *view, struct area area);
void draw_extras(const struct view *view, struct area area);
void draw_status(const struct view *view, struct area area);
void draw_warnings(const struct view *view, struct area area);
void draw_graph(const struct view *view, struct area area);
void draw_sockets(struct view *view, struct area area, struct contents contents, int columns);
void draw_processes(struct view *view, struct area area);

bool has_extras(const struct sample *sample);

/* The warnings of the sample that is shown, wrapped. The caller frees them. */
struct name_list warning_lines(const struct view *view, int width);
