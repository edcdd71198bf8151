#include "tui/zoom.h"

#include "base/format.h"
#include "base/text.h"

enum { ZOOM_FACTOR = 3, USUAL_COLUMNS = 70 };

static const struct request nothing = { .type = REQUEST_NONE };

static int64_t cursor_time(const struct view *view)
{
	return view->zoom.cursor_us ? view->zoom.cursor_us :
				      record_middle_us(&view_snapshot(view)->sample);
}

static struct span column_at(const struct view *view, int64_t time_us)
{
	int64_t first_us = time_us / view->zoom.column_us * view->zoom.column_us;

	return (struct span){ first_us, first_us + view->zoom.column_us };
}

struct span zoom_cursor(const struct view *view)
{
	return column_at(view, cursor_time(view));
}

/* The timeline's track for the machine, or for the socket or node that was picked; or NULL. */
static const struct track *zoom_track(const struct view *view)
{
	const struct record *sample = &view_snapshot(view)->sample;

	return timeline_track(view_timeline(view), sample, view_focus(view, sample),
			      main_track_kind(sample));
}

static int64_t unit_us(const struct view *view)
{
	return MAX(view_timeline(view)->slice_us, 1);
}

static int64_t whole_us(const struct view *view)
{
	return timeline_fit(view_timeline(view)->span,
			    view->zoom.columns ? view->zoom.columns : USUAL_COLUMNS, unit_us(view));
}

/* The first step of the zoom that is wider than this. */
static int64_t step_above(const struct view *view, int64_t column_us)
{
	int64_t unit = unit_us(view);
	int64_t step_us = round_length(
		(int64_t)(fmin(view_snapshot(view)->sample.interval_seconds, 1e6) * 1.5e6), unit);

	while (step_us <= column_us)
		step_us = round_length(ZOOM_FACTOR * step_us, unit);
	return step_us;
}

void zoom_set(struct view *view, int64_t column_us)
{
	view->zoom.is_whole = column_us >= whole_us(view);
	view->zoom.column_us = MIN(column_us, whole_us(view));
	view->zoom.right_us = view->zoom.cursor_us = 0;
}

void zoom_out(struct view *view)
{
	zoom_set(view, step_above(view, view->zoom.column_us));
}

void zoom_in(struct view *view)
{
	int64_t column_us = 0;

	while (step_above(view, column_us) < view->zoom.column_us)
		column_us = step_above(view, column_us);
	zoom_set(view, column_us);
}

void zoom_fit(struct view *view, int columns)
{
	struct zoom *zoom = &view->zoom;
	struct span span = view_timeline(view)->span, cursor;
	int64_t unit = unit_us(view), before_us = zoom->column_us, width_us;

	zoom->columns = columns;
	if (zoom->column_us == 0)
		return;
	if (zoom->is_whole)
		zoom->column_us = whole_us(view);
	else if (zoom->column_us % unit != 0)
		zoom->column_us = round_length(zoom->column_us, unit);
	width_us = zoom->column_us * columns;
	cursor = zoom_cursor(view);
	if (zoom->is_whole || zoom->column_us != before_us || cursor.last_us > zoom->right_us ||
	    cursor.first_us < zoom->right_us - width_us)
		zoom->right_us = cursor.last_us + zoom->column_us * (columns / 2);
	zoom->right_us = MAX(zoom->right_us, column_at(view, span.first_us).first_us + width_us);
	zoom->right_us =
		MIN(zoom->right_us, MAX(column_at(view, span.last_us - 1).last_us, cursor.last_us));
}

/* A live run or a pipe has only the samples of its history. */
static void show_from_history(struct view *view, int64_t time_us, int64_t cursor_us)
{
	size_t shown = view->age + view->unseen.count;

	view_catch_up(view);
	for (size_t age = 0; age < view->history.count; age++) {
		const struct record *sample = &history_at(&view->history, age)->sample;

		if (record_start_us(sample) < time_us && (time_us <= sample->time_us || age == 0)) {
			view_show_age(view, age);
			view->zoom.cursor_us = cursor_us;
			return;
		}
	}
	view->age = MIN(shown, view->history.count - 1);
	text_replace(&view->answer,
		     formatted("The sample of %s is no longer kept. --record keeps them all.",
			       format_local_time(time_us, true, false)));
}

/* `cursor_us` is 0 to go to the pick's time, where no sample has been chosen. */
static struct request show(struct view *view, struct pick pick, int64_t cursor_us)
{
	if (view->playback->feed != FEED_FILE) {
		show_from_history(view, pick.middle_us, cursor_us);
		return nothing;
	}
	view_recall(view, view_snapshot(view));
	view->paused_by_cursor |= !view->paused;
	view->paused = true;
	view->zoom.cursor_us = cursor_us;
	return (struct request){ REQUEST_GO, .position = pick.position,
				 .time_us = cursor_us ? 0 : pick.middle_us };
}

struct request zoom_show_column(struct view *view, int64_t time_us)
{
	struct span column = column_at(view, time_us);
	struct pick pick = timeline_sum(view_timeline(view), zoom_track(view), column).busiest;

	view->goal.kind = GOAL_NONE;
	if (!pick.middle_us)
		return nothing;
	/* The sample may only reach into the column. */
	return show(view, pick, MIN(MAX(pick.middle_us, column.first_us), column.last_us - 1));
}

struct request zoom_step(struct view *view, bool is_later)
{
	struct span column = zoom_cursor(view);
	int64_t time_us =
		timeline_next_counted(view_timeline(view), zoom_track(view),
				      is_later ? column.last_us : column.first_us - 1, is_later);

	return time_us < 0 ? nothing : zoom_show_column(view, time_us);
}

static struct pick typed_pick(const struct view *view)
{
	const struct typed_time *typed = &view->goal.time;
	const struct record *sample = &view_snapshot(view)->sample;
	const struct track *machine =
		timeline_track(view_timeline(view), sample, sample->rows, main_track_kind(sample));
	struct span span = view_timeline(view)->span;
	int64_t time_us = typed_time_resolve(typed, span, -1);

	if (time_us <= span.first_us - typed->precision_us ||
	    time_us >= span.last_us + typed->precision_us)
		return (struct pick){ 0 };
	time_us = MAX(MIN(time_us, span.last_us), span.first_us + 1);
	return (struct pick){ .middle_us = time_us,
			      .position = timeline_position_before(view_timeline(view), machine,
								   time_us) };
}

static struct pick pick_for_goal(const struct view *view)
{
	const struct goal *goal = &view->goal;

	if (view_timeline(view)->track_count == 0)
		return (struct pick){ 0 };
	if (goal->kind == GOAL_TIME)
		return typed_pick(view);
	if (goal->kind == GOAL_MAXIMUM)
		return timeline_sum(view_timeline(view), zoom_track(view),
				    view_timeline(view)->span)
			.busiest;
	return timeline_next_near(view_timeline(view), zoom_track(view), goal->from_us,
				  goal->kind == GOAL_NEXT_NEAR);
}

static const char *why_not_found(const struct view *view)
{
	const char *side = view->goal.kind == GOAL_NEXT_NEAR ? "after" : "before";

	if (view->goal.kind == GOAL_TIME)
		return formatted("That is outside %s.", format_span(view_timeline(view)->span));
	if (view->goal.kind == GOAL_MAXIMUM)
		return "Nothing was counted.";
	if (record_is_probe_only(&view_snapshot(view)->sample))
		return formatted("There is no other time of contention %s this.", side);
	if (isnan(view_focus(view, &view_snapshot(view)->sample)->limit.peak))
		return "The peak is unknown, and so is the limit. --peak sets it.";
	return formatted("There is no other time near the limit %s this.", side);
}

struct request zoom_pursue(struct view *view)
{
	struct goal goal = view->goal;
	struct pick pick = pick_for_goal(view);
	double unread = view->playback->unread;

	text_replace(&view->answer,
		     unread > 0 && (goal.kind != GOAL_TIME || !pick.middle_us) ?
			     formatted("Still looking: %.0f%% of the recording has been read.",
				       100 * (1 - unread)) :
		     pick.middle_us ? NULL :
				      why_not_found(view));
	view->goal.kind = unread > 0 ? goal.kind : GOAL_NONE;
	view->goal.unread = unread;
	if (goal.kind == GOAL_TIME && pick.middle_us && unread == 0 &&
	    timeline_sum(view_timeline(view), zoom_track(view),
			 (struct span){ pick.middle_us - 1, pick.middle_us })
			    .seconds == 0)
		text_replace(&view->answer, "Nothing was counted at that time.");
	if (!pick.middle_us || pick.middle_us == goal.reached_us)
		return nothing;
	view->goal.reached_us = pick.middle_us;
	return show(view, pick, goal.kind == GOAL_TIME ? 0 : pick.middle_us);
}

bool zoom_has_news(const struct view *view)
{
	return view->goal.kind && !view->playback->is_seeking &&
	       view->goal.unread != view->playback->unread;
}

struct request zoom_seek(struct view *view, enum goal_kind kind)
{
	view->goal = (struct goal){ kind, cursor_time(view), .time = view->goal.time };
	return zoom_pursue(view);
}
