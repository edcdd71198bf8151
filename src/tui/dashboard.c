#include "tui/dashboard.h"

#include <stdlib.h>

#include "analysis/advice.h"
#include "analysis/continuity.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "tui/keys.h"
#include "tui/panels.h"
#include "tui/terminal.h"
#include "tui/zoom.h"

/* One whole screen: lays the panels out and has each drawn. */

static struct contents contents_of(struct view *view, struct area whole)
{
	const struct snapshot *snapshot = view_snapshot(view);
	struct contents contents = { .socket_rows = 1,
				     .wants_channels = view->show_channels,
				     .list = view_shown_list(view),
				     .list_rows = view->most_listed,
				     .opened = view_opened(view) };
	struct name_list warnings = warning_lines(view, whole.width - 2);

	contents.warning_lines = (int)warnings.count;
	name_list_free(&warnings);
	if (!snapshot)
		return contents;
	contents.victims = snapshot->sample.summary.stall_kind;
	contents.gauges = has_gauges(&snapshot->sample);
	contents.probe = !isnan(snapshot->sample.rows[MACHINE].gauges[GAUGE_PROBE_LATENCY]);
	contents.probe_only = record_is_probe_only(&snapshot->sample);
	FOR_EACH_ROW(socket, &snapshot->sample, SCOPE_SOCKET) {
		contents.sockets++;
		contents.socket_rows =
			MAX(contents.socket_rows,
			    socket_block_rows(&snapshot->sample, socket, view->show_channels));
	}
	return contents;
}

static void draw_centred(struct area area, int row, const char *text)
{
	struct pen pen = pen_at(area, row);

	pen.x += MAX((area.width - text_columns(text)) / 2, 0);
	if (row < area.height)
		pen_write(&pen, STYLE_PLAIN, text);
}

static void draw_panels(struct view *view)
{
	static void (*const panels[PANEL_COUNT])(struct view * view, struct area area) = {
		[PANEL_QUESTION] = draw_probe_question,
		[PANEL_TOTAL] = draw_total,
		[PANEL_FIGURES] = draw_figures,
		[PANEL_PERIOD] = draw_period,
		[PANEL_GAUGES] = draw_gauges,
		[PANEL_PROBE] = draw_probe,
		[PANEL_STATUS] = draw_status,
		[PANEL_VICTIMS] = draw_victims,
		[PANEL_WARNINGS] = draw_warnings,
		[PANEL_NOTES] = draw_probe_notes,
		[PANEL_GRAPH] = draw_graph,
		[PANEL_SECOND_GRAPH] = draw_second_graph,
		[PANEL_SOCKETS] = draw_sockets,
		[PANEL_OPENED] = draw_opened,
		[PANEL_LIST] = draw_list,
	};
	const struct area *areas = view->layout.areas;

	zoom_fit(view, graph_columns(areas[PANEL_STATUS]));
	view_update_list(view);
	for (enum panel panel = 0; panel < PANEL_COUNT; panel++)
		if (panels[panel] && areas[panel].height > 0)
			panels[panel](view, areas[panel]);
}

static void draw_frame(struct view *view)
{
	struct area whole = screen_begin(), body = { 1, 1, whole.width - 2, whole.height - 2 };

	view->spot_count = 0;
	view->layout = layout_compute(whole.width, whole.height, contents_of(view, whole));
	if (view->layout.fits) {
		draw_header(view, view->layout.areas[PANEL_HEADER]);
		draw_keys(view, view->layout.areas[PANEL_KEYS]);
		if (view->helping)
			draw_help(view, body);
		else if (view_snapshot(view))
			draw_panels(view);
		else
			draw_centred(body, body.height / 2,
				     view->playback->ended ? "No samples; -b shows a summary" :
							     "Waiting for the first sample");
	} else {
		draw_centred(whole, 0, formatted("%dx%d is too small", whole.width, whole.height));
		draw_centred(whole, 1, formatted("imctop needs %dx%d", LEAST_COLUMNS, LEAST_ROWS));
	}
	screen_show();
}

#define FRAME_NS (50 * NS_PER_MS)

/* A shell need not signal a running job that it brings to the foreground. */
#define LOOK_FOR_FOREGROUND_NS (250 * NS_PER_MS)

struct dashboard {
	struct consumer consumer;
	struct view view;
	struct terminal terminal;
	bool is_stalled;  /* the terminal has yet to take the last frame */
	unsigned changes; /* of the source and the outputs, when it was last drawn */
	char *mark;	  /* the name of a mark that came after the last sample */
	int64_t next_frame_ns;
	bool is_stale;
	bool may_have_keys; /* ncurses reads ahead, so poll() cannot tell */
	bool finished;
};

/* Between two runs in one recording, or where lines were cut out of one, nothing was counted. */
static void add_gap(struct history *history, const struct record *last, const struct record *next,
		    struct row_totals running)
{
	struct record gap;

	record_copy_layout(&gap, last);
	for (struct row *row = gap.rows; row < gap.rows + gap.row_count; row++) {
		row_drop_flow(row, QUALITY_MISSING);
		row->limit.utilization = NAN;
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			row->gauges[g] = NAN;
	}
	gap.attribution = (struct attribution){ 0 };
	gap.mark = NULL;
	gap.time_us = record_start_us(next);
	gap.interval_seconds = fmax((double)(gap.time_us - last->time_us) / 1e6, 0);
	history_push(history, snapshot_new(&gap, running));
	record_free(&gap);
}

static void take_sample(struct dashboard *dashboard, const struct record *sample)
{
	struct view *view = &dashboard->view;
	bool is_file = view->playback->feed == FEED_FILE;
	/* A paused file stands still, so what comes from one was asked for. */
	bool held = view->paused && !is_file && view->history.count > 0;
	struct history *history = held ? &view->unseen : &view->history;
	const struct snapshot *last =
		history_at(view->unseen.count ? &view->unseen : &view->history, 0);
	struct row_totals running = row_totals_start();
	struct snapshot *snapshot;

	if (last && continuity_of(&last->sample, sample) != STARTS_ANEW)
		running = last->running;
	if (last && continuity_has_gap(&last->sample, sample))
		add_gap(history, &last->sample, sample, running);
	row_totals_add(&running, sample, sample->rows);
	snapshot = snapshot_new(sample, running);
	snapshot->thresholds = view->thresholds;
	snapshot->sample.mark = record_keep(&snapshot->sample, dashboard->mark);
	text_replace(&dashboard->mark, NULL);
	view->thresholds = advise(sample, view->thresholds).passed;
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_GROUP; scope++)
		view->most_listed =
			MAX(view->most_listed, (int)record_count(sample, sample->rows, scope));
	history_push(history, snapshot);
	dashboard->is_stale |= !held;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct dashboard *dashboard = (struct dashboard *)consumer;
	struct view *view = &dashboard->view;

	if (view->playback->feed != FEED_FILE)
		timeline_add(&view->own_timeline, record);
	if (record->type == RECORD_SAMPLE)
		take_sample(dashboard, record);
	if (record->type == RECORD_MARK || record->type == RECORD_JUMP)
		text_replace(&dashboard->mark, record->mark);
	if (record->type == RECORD_JUMP) {
		view_recall(view, view_snapshot(view));
		history_clear(&view->history);
		view->age = 0;
	}
}

/* A file that is being read or searched can change what there is to show without a key. */
static void follow_file(struct dashboard *dashboard)
{
	struct view *view = &dashboard->view;
	const struct playback *playback = view->playback;

	if (playback->feed != FEED_FILE || dashboard->consumer.request.type)
		return;
	if (view->recalled && !playback->is_seeking && !playback->is_merging &&
	    view->history.count > 0) {
		view_recall(view, NULL);
		dashboard->is_stale = true;
	}
	if (playback->refused_to_skip) {
		view->zoom.cursor_us = 0;
		view->goal.kind = GOAL_NONE;
	}
	if (zoom_has_news(view)) {
		dashboard->consumer.request = zoom_pursue(view);
		dashboard->is_stale = true;
	}
}

static void redraw_at_once(struct dashboard *dashboard)
{
	dashboard->is_stale = true;
	dashboard->next_frame_ns = 0;
}

static void leave_terminal(struct dashboard *dashboard)
{
	if (dashboard->terminal.is_taken) {
		screen_release();
		dashboard->is_stalled = terminal_flush(&dashboard->terminal);
	}
	terminal_give_back(&dashboard->terminal);
}

static void follow_job_control(struct dashboard *dashboard)
{
	struct terminal *terminal = &dashboard->terminal;
	bool signalled = waits_found(&dashboard->consumer.waits, terminal->signals);

	if (signalled && terminal_take_signal(terminal)) {
		leave_terminal(dashboard);
		terminal_suspend();
	}
	if (!signalled && terminal->is_taken)
		return;
	/* After SIGSTOP, the shell has put its own modes back. */
	terminal_give_back(terminal);
	if (terminal_is_ours()) {
		terminal_take(terminal);
		screen_refit();
		redraw_at_once(dashboard);
	}
}

static int keyboard_of(const struct dashboard *dashboard)
{
	return dashboard->terminal.keyboard ? fileno(dashboard->terminal.keyboard) : -1;
}

/* One at a time, since the next may mean something else once the source has acted on this one. */
static void take_key(struct dashboard *dashboard)
{
	struct consumer *consumer = &dashboard->consumer;
	int key;

	if (consumer->request.type ||
	    !(dashboard->may_have_keys || waits_found(&consumer->waits, keyboard_of(dashboard))))
		return;
	key = screen_key();
	dashboard->may_have_keys = key != PRESS_NONE;
	if (key == PRESS_NONE || key == PRESS_IGNORED)
		return;
	consumer->request = keys_handle(&dashboard->view, key);
	redraw_at_once(dashboard);
}

/* Returns when to try again, or 0. */
static int64_t draw(struct dashboard *dashboard, int64_t now)
{
	unsigned changes = dashboard->view.playback->changes + dashboard->view.outputs->changes;

	if (dashboard->is_stalled || (!dashboard->is_stale && dashboard->changes == changes))
		return 0;
	if (now < dashboard->next_frame_ns)
		return dashboard->next_frame_ns;
	draw_frame(&dashboard->view);
	dashboard->is_stalled = terminal_flush(&dashboard->terminal);
	dashboard->next_frame_ns = now + FRAME_NS;
	dashboard->is_stale = false;
	dashboard->changes = changes;
	return 0;
}

static void attend(struct dashboard *dashboard, struct waits *waits)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	follow_job_control(dashboard);
	waits_add(waits, dashboard->terminal.signals, POLLIN);
	if (!dashboard->terminal.is_taken) {
		waits->until_ns = now + LOOK_FOR_FOREGROUND_NS;
		return;
	}
	take_key(dashboard);
	follow_file(dashboard);
	waits_add(waits, keyboard_of(dashboard), POLLIN);
	waits->until_ns = dashboard->may_have_keys ? now : draw(dashboard, now);
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct dashboard *dashboard = (struct dashboard *)consumer;
	int screen = dashboard->terminal.sink.fd;
	struct waits waits = { 0 };

	(void)diag;
	if ((waits_found(&consumer->waits, screen) |
	     waits_found(&consumer->waits, keyboard_of(dashboard))) &
	    (POLLHUP | POLLERR | POLLNVAL))
		consumer->request.type = REQUEST_INTERRUPT;
	if (dashboard->is_stalled)
		dashboard->is_stalled = terminal_flush(&dashboard->terminal);
	if (!dashboard->finished)
		attend(dashboard, &waits);
	if (dashboard->is_stalled || !dashboard->finished)
		waits_add(&waits, screen, dashboard->is_stalled ? POLLOUT : 0);
	/* While it runs, a stalled terminal only misses frames. */
	consumer->behind = dashboard->finished && dashboard->is_stalled;
	consumer->waits = waits;
	sink_hold_terminal(dashboard->terminal.is_taken || dashboard->is_stalled);
	return 0;
}

static void finish(struct consumer *consumer, enum ending ending)
{
	(void)ending;
	((struct dashboard *)consumer)->finished = true;
	leave_terminal((struct dashboard *)consumer);
}

/* For an end by memory_exhausted(). */
static struct dashboard *open_dashboard;

static void leave_at_exit(void)
{
	if (open_dashboard)
		leave_terminal(open_dashboard);
}

static int close_dashboard(struct consumer *consumer, struct diag *diag)
{
	struct dashboard *dashboard = (struct dashboard *)consumer;

	(void)diag;
	open_dashboard = NULL;
	screen_close();
	terminal_close(&dashboard->terminal);
	view_free(&dashboard->view);
	free(dashboard->mark);
	free(dashboard);
	return 0;
}

static bool open_screen(struct terminal *terminal)
{
	return terminal_open(terminal) && screen_open(terminal->drawing, terminal->keyboard);
}

/* Nothing reaches the terminal, since ncurses draws into a file in memory. */
bool dashboard_is_possible(void)
{
	struct terminal terminal;
	bool opens = open_screen(&terminal);

	screen_close();
	terminal_close(&terminal);
	return opens;
}

struct consumer *dashboard_open(const struct output_request *request,
				const struct playback *playback,
				const struct output_status *outputs)
{
	struct dashboard *dashboard = memory_zeroed(1, sizeof *dashboard);

	if (!open_screen(&dashboard->terminal)) {
		close_dashboard(&dashboard->consumer, NULL);
		return NULL;
	}
	open_dashboard = dashboard;
	atexit(leave_at_exit);
	dashboard->consumer = (struct consumer){ take,
						 finish,
						 serve,
						 .request.type = REQUEST_WATCH,
						 .close = close_dashboard,
						 .wants_repeats = true };
	dashboard->view.playback = playback;
	dashboard->view.outputs = outputs;
	list_start(&dashboard->view.list, SCOPE_PROCESS);
	dashboard->view.unit = request->unit;
	dashboard->view.show_processes = request->processes;
	return &dashboard->consumer;
}
