#include "tui/dashboard.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/sink.h"
#include "base/text.h"
#include "tui/frame.h"
#include "tui/job.h"
#include "tui/keys.h"

#define FRAME_NS (50 * NS_PER_MS)

/* A shell need not signal a running job that it brings to the foreground. */
#define LOOK_FOR_FOREGROUND_NS (250 * NS_PER_MS)

struct dashboard {
	struct consumer consumer;
	struct view view;
	int signals;
	unsigned playback_changes; /* when it was last drawn */
	int64_t next_frame_ns;
	bool is_stale;
	bool may_have_keys; /* ncurses reads ahead, so poll() cannot tell */
	bool in_background;
	bool finished;
};

/* Between two runs in one recording, or where lines were cut out of one, nothing was counted. */
static void add_gap(struct view *view, struct history *history, const struct record *next)
{
	const struct moment *newest =
		history_at(view->unseen.count ? &view->unseen : &view->history, 0);
	const struct record *last = newest ? &newest->sample : NULL;
	struct record gap;

	if (!last ||
	    (text_equals(last->run.id, next->run.id) &&
	     !(next->elapsed_seconds - last->elapsed_seconds > 1.5 * next->interval_seconds)))
		return;
	record_copy_layout(&gap, last);
	for (struct row *row = gap.rows; row < gap.rows + gap.row_count; row++) {
		row_drop_flow(row, QUALITY_MISSING);
		row->limit.utilization = NAN;
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			row->gauges[g] = NAN;
	}
	gap.attribution = (struct attribution){ 0 };
	gap.time_us =
		next->time_us - (int64_t)fmin(next->interval_seconds * 1e6, (double)next->time_us);
	gap.interval_seconds = fmax((double)(gap.time_us - last->time_us) / 1e6, 0);
	history_push(history, moment_new(&gap, view->running));
	record_free(&gap);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct dashboard *dashboard = (struct dashboard *)consumer;
	struct view *view = &dashboard->view;
	/* A paused file stands still, so what comes from one was asked for. */
	bool held = view->paused && view->playback->feed != FEED_FILE && view->history.count > 0;
	struct history *history = held ? &view->unseen : &view->history;

	if (record->type == RECORD_JUMP) {
		history_clear(&view->history);
		view->age = 0;
		view->running = running_start();
	} else if (record->type == RECORD_SAMPLE) {
		add_gap(view, history, record);
		running_add(&view->running, &record->rows[MACHINE], record->interval_seconds);
		history_push(history, moment_new(record, view->running));
		dashboard->is_stale |= !held;
	}
}

static void redraw_at_once(struct dashboard *dashboard)
{
	dashboard->is_stale = true;
	dashboard->next_frame_ns = 0;
}

static void follow_job_control(struct dashboard *dashboard)
{
	bool signalled = waits_found(&dashboard->consumer.waits, dashboard->signals);

	if (signalled)
		job_take_signal(dashboard->signals);
	if (!signalled && !dashboard->in_background)
		return;
	dashboard->in_background = !job_is_in_foreground();
	sink_hold_terminal(!dashboard->in_background);
	if (!dashboard->in_background) {
		screen_refit();
		redraw_at_once(dashboard);
	}
}

/* One at a time, since the next may mean something else once the source has acted on this one. */
static void take_key(struct dashboard *dashboard)
{
	struct consumer *consumer = &dashboard->consumer;
	int keyboard = waits_found(&consumer->waits, screen_keyboard()), key;

	if ((keyboard | waits_found(&consumer->waits, STDOUT_FILENO)) &
	    (POLLHUP | POLLERR | POLLNVAL)) {
		consumer->request.type = REQUEST_INTERRUPT;
	} else if ((keyboard || dashboard->may_have_keys) && !consumer->request.type) {
		key = screen_key();
		dashboard->may_have_keys = key != PRESS_NONE;
		if (key != PRESS_NONE) {
			consumer->request.type = keys_handle(&dashboard->view, key);
			redraw_at_once(dashboard);
		}
	}
}

/* Returns when to try again, or 0. */
static int64_t draw(struct dashboard *dashboard, int64_t now)
{
	unsigned changes = dashboard->view.playback->changes;

	if (!dashboard->is_stale && dashboard->playback_changes == changes)
		return 0;
	if (now >= dashboard->next_frame_ns) {
		dashboard->next_frame_ns = now + FRAME_NS;
		if (screen_is_ready()) {
			draw_frame(&dashboard->view);
			dashboard->is_stale = false;
			dashboard->playback_changes = changes;
			return 0;
		}
	}
	return dashboard->next_frame_ns;
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct dashboard *dashboard = (struct dashboard *)consumer;
	struct waits waits = { 0 };

	(void)diag;
	if (dashboard->finished)
		return 0;
	follow_job_control(dashboard);
	waits_add(&waits, dashboard->signals, POLLIN);
	if (dashboard->in_background) {
		waits.until_ns = clock_ns(CLOCK_MONOTONIC) + LOOK_FOR_FOREGROUND_NS;
	} else {
		int64_t now = clock_ns(CLOCK_MONOTONIC);

		take_key(dashboard);
		waits_add(&waits, screen_keyboard(), POLLIN);
		waits_add(&waits, STDOUT_FILENO, 0);
		waits.until_ns = dashboard->may_have_keys ? now : draw(dashboard, now);
	}
	consumer->waits = waits;
	return 0;
}

static void finish(struct consumer *consumer, enum ending ending)
{
	(void)ending;
	((struct dashboard *)consumer)->finished = true;
	consumer->waits = (struct waits){ 0 };
	screen_close();
	sink_hold_terminal(false);
}

static int close_dashboard(struct consumer *consumer, struct diag *diag)
{
	struct dashboard *dashboard = (struct dashboard *)consumer;

	(void)diag;
	if (dashboard->signals >= 0)
		close(dashboard->signals);
	history_clear(&dashboard->view.history);
	history_clear(&dashboard->view.unseen);
	free(dashboard);
	return 0;
}

struct consumer *dashboard_open(const struct output_request *request,
				const struct playback *playback)
{
	struct dashboard *dashboard;

	if (!job_is_in_foreground() || !screen_open())
		return NULL;
	sink_hold_terminal(true);
	dashboard = memory_zeroed(1, sizeof *dashboard);
	dashboard->consumer = (struct consumer){ take,
						 finish,
						 serve,
						 .request.type = REQUEST_WATCH,
						 .close = close_dashboard,
						 .wants_repeats = true };
	dashboard->signals = job_open();
	dashboard->view.playback = playback;
	dashboard->view.running = running_start();
	dashboard->view.unit = request->unit;
	dashboard->view.show_processes = request->processes;
	dashboard->is_stale = true;
	return &dashboard->consumer;
}
