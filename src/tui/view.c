#include "tui/view.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/text.h"

void view_free(struct view *view)
{
	history_clear(&view->history);
	history_clear(&view->unseen);
	timeline_free(&view->own_timeline);
	snapshot_free(view->recalled);
	list_free(&view->list);
	list_free(&view->members);
	free(view->answer);
}

const struct row *view_focus(const struct view *view, const struct record *sample)
{
	size_t count = 0;

	for (size_t i = 0, rows = view->focus ? record_layout_size(sample) : 0; i < rows; i++)
		if (row_has_own_chart(sample, &sample->rows[i]) && ++count == view->focus)
			return &sample->rows[i];
	return &sample->rows[MACHINE];
}

void view_recall(struct view *view, const struct snapshot *snapshot)
{
	struct snapshot *copy =
		snapshot ? snapshot_new(&snapshot->sample, snapshot->running) : NULL;

	snapshot_free(view->recalled);
	view->recalled = copy;
}

void view_catch_up(struct view *view)
{
	while (view->unseen.count > 0)
		history_push(&view->history, history_shift(&view->unseen));
}

void view_show_age(struct view *view, size_t age)
{
	if (age >= view->history.count)
		return;
	view->paused_by_cursor |= !view->paused;
	view->paused = true;
	view->age = age;
	view->goal.kind = GOAL_NONE;
	view->zoom.cursor_us = 0;
	view_recall(view, NULL);
}

const struct list *view_opened(const struct view *view)
{
	if (!view->show_processes || !view->list.is_open)
		return NULL;
	return view->members.is_open ? &view->members : &view->list;
}

struct list *view_shown_list(struct view *view)
{
	const struct list *opened = view_opened(view);

	if (opened)
		return opened->scope == SCOPE_CGROUP ? &view->members : NULL;
	return view->show_processes ? &view->list : NULL;
}

void view_update_list(struct view *view)
{
	struct list *list = view_shown_list(view);

	if (list && view_snapshot(view))
		list_update(list, &view_snapshot(view)->sample,
			    list == &view->members ? list_cursor_row(&view->list) : NULL);
}

void view_add_spot(struct view *view, struct spot spot)
{
	if (view->spot_count < SPOT_LIMIT)
		view->spots[view->spot_count++] = spot;
}

void draw_title(struct pen pen, enum style style, const char *title)
{
	pen_write_start(&pen, style, title);
	pen_write(&pen, STYLE_PLAIN, *title ? " " : "");
	pen_repeat(&pen, STYLE_FAINT, screen_glyphs()->rule, pen_room(&pen) - 1);
}

static int cells(double rate, double full, int width)
{
	/* Any traffic at all gets a cell, so that a little is not mistaken for none. */
	return rate > 0 && full > 0 ? (int)fmax(round(fmin(rate / full, 1) * width), 1) : 0;
}

void draw_bar(struct pen *pen, int width, const struct flow *flow, double full)
{
	const struct glyphs *glyphs = screen_glyphs();
	/* Seven eighths high, so that the bars of adjacent rows stay apart. */
	const char *read = glyphs->has_eighths ? "▇" : glyphs->read;
	int total = cells(flow->rate[TOTAL], full, width);
	int writes = total ? (int)round(fmin(fmax(flow->rate[WRITE], 0) / flow->rate[TOTAL], 1) *
					total) :
			     0;

	if (writes == 0 && total > 1 && has_notable_writes(flow))
		writes = 1;
	pen_repeat(pen, isnan(flow->rate[READ]) ? STYLE_PLAIN : STYLE_READ, read, total - writes);
	pen_repeat(pen, STYLE_WRITE, glyphs->has_eighths ? read : glyphs->write, writes);
	pen_repeat(pen, STYLE_FAINT, glyphs->track, width - total);
}

const char *format_utilization(const struct limit *limit)
{
	return formatted("%s%s",
			 limit->assumed == FLAG_TRUE && !isnan(limit->utilization) ? "~" : "",
			 format_percent(limit->utilization));
}

const char *scroll_fit(struct scroll *scroll, int rows, int page)
{
	const char *label = "";
	int below;

	scroll->page = page;
	scroll->first = MAX(MIN(scroll->first, rows - page), 0);
	below = rows - page - scroll->first;
	if (scroll->first > 0)
		label = formatted(" %s%d", screen_glyphs()->above, scroll->first);
	if (below > 0)
		label = formatted("%s %s%d", label, screen_glyphs()->below, below);
	return label;
}
