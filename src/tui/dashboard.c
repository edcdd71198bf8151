#include "tui/dashboard.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"

#define FRAME_NS (50 * NS_PER_MS)

struct dashboard {
	struct view view;
	struct stats *stats;
	struct history unseen; /* what arrived while the display stood still */
	bool paused_by_cursor; /* and not by the space bar */
	bool is_stale;
	int64_t next_frame_ns;
};

struct dashboard *dashboard_open(enum unit unit, bool show_processes)
{
	struct dashboard *dashboard;

	if (!screen_open())
		return NULL;
	dashboard = memory_zeroed(1, sizeof *dashboard);
	dashboard->view.unit = unit;
	dashboard->view.show_processes = show_processes;
	dashboard->stats = stats_new();
	dashboard->is_stale = true;
	return dashboard;
}

void dashboard_close(struct dashboard *dashboard)
{
	if (!dashboard)
		return;
	screen_close();
	history_clear(&dashboard->view.history);
	history_clear(&dashboard->unseen);
	stats_free(dashboard->stats);
	free(dashboard);
}

struct playback *dashboard_playback(struct dashboard *dashboard)
{
	dashboard->is_stale = true;
	return &dashboard->view.playback;
}

const struct sample *dashboard_newest(const struct dashboard *dashboard)
{
	const struct moment *newest = history_at(
		dashboard->unseen.count ? &dashboard->unseen : &dashboard->view.history, 0);

	return newest ? &newest->sample : NULL;
}

/* Between two runs in one recording, or where lines were cut out of one, nothing was counted. */
static void add_gap(const struct dashboard *dashboard, struct history *history,
		    const struct sample *next)
{
	const struct sample *last = dashboard_newest(dashboard);
	struct moment *gap;

	if (!last ||
	    (strcmp(last->run_id, next->run_id) == 0 &&
	     !(next->elapsed_seconds - last->elapsed_seconds > 1.5 * next->interval_seconds)))
		return;
	gap = moment_new(last, stats_running(dashboard->stats));
	sample_forget_figures(&gap->sample);
	gap->sample.time_us =
		next->time_us - (int64_t)fmin(next->interval_seconds * 1e6, (double)next->time_us);
	gap->sample.interval_seconds = fmax((double)(gap->sample.time_us - last->time_us) / 1e6, 0);
	history_push(history, gap);
}

void dashboard_add(struct dashboard *dashboard, const struct sample *sample)
{
	struct view *view = &dashboard->view;
	struct sample totals = *sample;
	/* A paused file stands still, so what comes from one was asked for. */
	bool held = view->paused && view->playback.feed != FEED_FILE && view->history.count > 0;
	struct history *history = held ? &dashboard->unseen : &view->history;

	add_gap(dashboard, history, sample);
	/* Only the machine's running figures are shown, so the rest need not be added up. */
	totals.socket_count = 0;
	totals.attribution = (struct attribution){ 0 };
	stats_add(dashboard->stats, &totals);
	history_push(history, moment_new(sample, stats_running(dashboard->stats)));
	dashboard->is_stale |= !held;
}

bool dashboard_is_paused(const struct dashboard *dashboard)
{
	return dashboard->view.paused;
}

static void reset_figures(struct dashboard *dashboard)
{
	stats_free(dashboard->stats);
	dashboard->stats = stats_new();
}

void dashboard_forget(struct dashboard *dashboard)
{
	history_clear(&dashboard->view.history);
	dashboard->view.age = 0;
	reset_figures(dashboard);
}

static void resume(struct dashboard *dashboard)
{
	dashboard->view.paused = dashboard->paused_by_cursor = false;
	dashboard->view.age = 0;
	while (dashboard->unseen.count > 0)
		history_push(&dashboard->view.history, history_shift(&dashboard->unseen));
}

static void step_back(struct dashboard *dashboard)
{
	struct view *view = &dashboard->view;

	if (view->age + 1 >= view->history.count)
		return;
	dashboard->paused_by_cursor |= !view->paused;
	view->paused = true;
	view->age++;
}

static enum request step_forward(struct dashboard *dashboard)
{
	struct view *view = &dashboard->view;

	if (view->age > 0)
		view->age--;
	else if (dashboard->unseen.count > 0)
		history_push(&view->history, history_shift(&dashboard->unseen));
	else if (view->playback.feed == FEED_FILE)
		return REQUEST_STEP;
	else if (dashboard->paused_by_cursor)
		resume(dashboard);
	return REQUEST_REDRAWN;
}

static void reset(struct dashboard *dashboard)
{
	resume(dashboard);
	reset_figures(dashboard);
	history_restate(&dashboard->view.history, stats_running(dashboard->stats));
}

static bool scroll(struct view *view, int key)
{
	struct scroll *list = view->helping				    ? &view->help :
			      view->show_processes && !view->scroll_sockets ? &view->processes :
									      &view->sockets;

	if (key == PRESS_UP || key == PRESS_DOWN)
		list->first += key == PRESS_UP ? -1 : 1;
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		list->first += key == PRESS_PAGE_UP ? -list->page : list->page;
	else
		return false;
	list->first = MAX(list->first, 0);
	return true;
}

static enum request passed_on(int key)
{
	static const struct {
		int key;
		enum request request;
	} keys[] = {
		{ 'q', REQUEST_QUIT },	      { 'Q', REQUEST_QUIT },
		{ '+', REQUEST_MORE },	      { '=', REQUEST_MORE },
		{ '-', REQUEST_LESS },	      { '[', REQUEST_BACK },
		{ ']', REQUEST_FORWARD },     { '{', REQUEST_FAR_BACK },
		{ '}', REQUEST_FAR_FORWARD }, { PRESS_HOME, REQUEST_START },
		{ PRESS_END, REQUEST_END },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i].key == key)
			return keys[i].request;
	return REQUEST_REDRAWN;
}

static enum request handle_key(struct dashboard *dashboard, int key)
{
	struct view *view = &dashboard->view;

	switch (key) {
	case '?':
	case 'h':
		view->helping = true;
		break;
	case ' ':
	case PRESS_ESCAPE:
		if (view->paused)
			resume(dashboard);
		else
			view->paused = key == ' ';
		break;
	case PRESS_LEFT:
		step_back(dashboard);
		break;
	case PRESS_RIGHT:
		return step_forward(dashboard);
	case 'u':
		view->unit = (view->unit + 1) % UNIT_COUNT;
		break;
	case 'r':
		reset(dashboard);
		break;
	case '1':
		view->folded = !view->folded;
		view->fold_is_chosen = true;
		break;
	case 'p':
		view->show_processes = !view->show_processes;
		return REQUEST_PROCESSES;
	case 's':
		view->order = (view->order + 1) % PROCESS_ORDERS;
		break;
	case 'c':
		view->by_cgroup = !view->by_cgroup;
		break;
	case '\t':
		view->scroll_sockets = !view->scroll_sockets;
		break;
	case '\f':
		screen_refit();
		break;
	default:
		return passed_on(key);
	}
	return REQUEST_REDRAWN;
}

enum request dashboard_take_key(struct dashboard *dashboard)
{
	int key = screen_key();

	if (key == PRESS_NONE)
		return REQUEST_NONE;
	dashboard->is_stale = true;
	dashboard->next_frame_ns = 0;
	if (scroll(&dashboard->view, key))
		return REQUEST_REDRAWN;
	if (!dashboard->view.helping)
		return handle_key(dashboard, key);
	dashboard->view.helping = false;
	return key == 'q' ? REQUEST_QUIT : REQUEST_REDRAWN;
}

void dashboard_refit(struct dashboard *dashboard)
{
	screen_refit();
	dashboard->is_stale = true;
	dashboard->next_frame_ns = 0;
}

int dashboard_draw(struct dashboard *dashboard)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!dashboard->is_stale)
		return -1;
	if (now >= dashboard->next_frame_ns) {
		dashboard->next_frame_ns = now + FRAME_NS;
		if (screen_is_ready()) {
			draw_frame(&dashboard->view);
			dashboard->is_stale = false;
			return -1;
		}
	}
	return (int)((dashboard->next_frame_ns - now) / NS_PER_MS) + 1;
}
