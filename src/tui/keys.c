#include "tui/keys.h"

#include <limits.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"
#include "tui/zoom.h"

static const struct request nothing = { .type = REQUEST_NONE };

/* The keys that act on the list of processes, cgroups or groups. */

static void close_all(struct view *view)
{
	view->list.is_open = view->members.is_open = false;
}

static void next_scope(struct view *view)
{
	enum scope scope = view->show_processes ? view->list.scope : SCOPE_PROCESS;
	bool has_groups =
		view_snapshot(view) && record_lists(&view_snapshot(view)->sample, SCOPE_GROUP);

	close_all(view);
	view->show_processes = true;
	list_start(&view->list, scope == SCOPE_PROCESS		    ? SCOPE_CGROUP :
				scope == SCOPE_CGROUP && has_groups ? SCOPE_GROUP :
								      SCOPE_PROCESS);
}

static void open_row(struct view *view, struct list *list)
{
	const struct row *row = list_cursor_row(list);

	if (!row)
		return;
	if (row_is_others(row)) {
		text_replace(&view->answer,
			     "This row adds up all the others, and has no history of its own.");
		return;
	}
	list->is_open = list->follows = true;
	if (list == &view->list) {
		*view->members.filter = '\0';
		list_start(&view->members, SCOPE_PROCESS);
		view->members.columns &= ~COLUMN_BIT(COLUMN_CGROUP); /* the title names it */
	}
	if (view->zoom.column_us)
		zoom_set(view, 0);
}

/* Undoes the latest of the steps into the list. Returns false if there is none. */
static bool go_back(struct view *view)
{
	struct list *list = view_shown_list(view);

	if (list && *list->filter)
		*list->filter = '\0';
	else if (view_opened(view))
		(view->members.is_open ? &view->members : &view->list)->is_open = false;
	else
		return false;
	return true;
}

/* `list` is the one that is shown. */
static void obey_in_list(struct view *view, struct list *list, int key)
{
	if (key == PRESS_ENTER)
		open_row(view, list);
	else if (key == '<' || key == '>' || key == 's')
		list_sort_beside(list, key == '<' ? -1 : 1);
	else if (key == 'I')
		list_sort_by(list, list->sorted, !list->is_reversed);
}

static void resume(struct view *view)
{
	view->paused = view->paused_by_cursor = false;
	view->age = 0;
	view->zoom.cursor_us = 0;
	view_catch_up(view);
	if (view->history.count > 0)
		view_recall(view, NULL);
}

static struct request step(struct view *view, bool is_later)
{
	view->goal.kind = GOAL_NONE;
	if (view->zoom.column_us)
		return zoom_step(view, is_later);
	if (view->history.count > 0) {
		view->zoom.cursor_us = 0;
		view_recall(view, NULL);
	}
	if (!is_later)
		view_show_age(view, view->age + 1);
	else if (view->age > 0)
		view->age--;
	else if (view->unseen.count > 0)
		history_push(&view->history, history_shift(&view->unseen));
	else if (view->playback->feed == FEED_FILE)
		return (struct request){ .type = REQUEST_STEP };
	else if (view->paused_by_cursor)
		resume(view);
	return nothing;
}

/* Moves a list's cursor and rows together. Without a list, moves the help or the sockets. */
static void scroll_by(struct view *view, struct list *list, int rows, int pages)
{
	struct scroll *scroll = list ? &list->scroll : view->helping ? &view->help : &view->sockets;

	rows += pages * scroll->page;
	scroll->first = MAX(scroll->first + rows, 0);
	if (list)
		list_select(list, list->cursor + rows);
}

/* Returns false if the key is not one that scrolls. */
static bool scroll(struct view *view, int key)
{
	bool is_for_list = !view->helping && (!view->scroll_sockets || view_opened(view));
	struct list *list = is_for_list ? view_shown_list(view) : NULL;
	int rows = (key == PRESS_DOWN) - (key == PRESS_UP);
	int pages = (key == PRESS_PAGE_DOWN) - (key == PRESS_PAGE_UP);

	if (list && rows)
		list_select(list, list->cursor + rows);
	else if (rows || pages)
		scroll_by(view, list, rows, pages);
	return rows || pages;
}

static enum request_type passed_on(int key)
{
	static const struct {
		int key;
		enum request_type request;
	} keys[] = {
		{ 'q', REQUEST_INTERRUPT },   { 'Q', REQUEST_INTERRUPT },
		{ '+', REQUEST_MORE },	      { '=', REQUEST_MORE },
		{ '-', REQUEST_LESS },	      { '[', REQUEST_BACK },
		{ ']', REQUEST_FORWARD },     { '{', REQUEST_FAR_BACK },
		{ '}', REQUEST_FAR_FORWARD }, { PRESS_HOME, REQUEST_START },
		{ PRESS_END, REQUEST_END },   { 'm', REQUEST_MARK },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i].key == key)
			return keys[i].request;
	return REQUEST_NONE;
}

static void obey(struct view *view, int key)
{
	switch (key) {
	case '?':
	case 'h':
		view->helping = true;
		break;
	case 'p':
		close_all(view);
		view->show_processes = !view->show_processes;
		break;
	case 'c':
		next_scope(view);
		break;
	case '/':
		if (!view_shown_list(view))
			go_back(view);
		view->show_processes = true;
		view->prompt = PROMPT_FILTER;
		break;
	case ' ':
		if (view->paused)
			resume(view);
		else
			view->paused = true;
		break;
	case PRESS_ESCAPE:
		if (!go_back(view) && view->paused)
			resume(view);
		break;
	case 'u':
		view->unit = (view->unit + 1) % UNIT_COUNT;
		break;
	case 'r':
		resume(view);
		if (view->history.count > 0)
			history_at(&view->history, 0)->running = row_totals_start();
		break;
	case '1':
		view->show_channels = !view->show_channels;
		break;
	case '\t':
		view->scroll_sockets = !view->scroll_sockets;
		if (view->scroll_sockets)
			text_replace(
				&view->answer,
				"Up and Down now scroll the sockets. Tab switches back to the list.");
		break;
	case '\f':
		screen_refit();
		break;
	default:
		break;
	}
}

/* The keys that choose what the graph shows, and move through time. */
static struct request obey_with_sample(struct view *view, int key)
{
	const struct record *sample = &view_snapshot(view)->sample;

	if (key == PRESS_LEFT || key == PRESS_RIGHT)
		return step(view, key == PRESS_RIGHT);
	if (key == 'x')
		return zoom_seek(view, GOAL_MAXIMUM);
	if (key == 'n' || key == 'N')
		return zoom_seek(view, key == 'n' ? GOAL_NEXT_NEAR : GOAL_LAST_NEAR);
	if (key == 'z')
		zoom_out(view);
	else if (key == 'Z')
		zoom_in(view);
	else if (key == 'a')
		zoom_set(view, view->zoom.is_whole ? 0 : INT64_MAX);
	else if (key == 't')
		view->prompt = PROMPT_TIME;
	else if (key == 'f') {
		view->focus++;
		if (view_focus(view, sample) == sample->rows)
			view->focus = 0;
	}
	return nothing;
}

/* Edits the line of a prompt, which has TYPED_SIZE bytes. Returns whether the line changed. */
static bool edit(struct view *view, char *line, int key)
{
	size_t length = strlen(line);

	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		view->prompt = PROMPT_NONE;
	if (key == PRESS_BACKSPACE && length > 0) {
		/* A character of UTF-8 ends in bytes of the form 10xxxxxx. */
		while (--length > 0 && (line[length] & 0xc0) == 0x80)
			continue;
		line[length] = '\0';
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < TYPED_SIZE) {
		memcpy(line + length, (char[]){ (char)key, '\0' }, 2);
	} else {
		return false;
	}
	return true;
}

/* The filter takes effect as it is typed, and the cursor keys work meanwhile. */
static void type_filter(struct view *view, int key)
{
	struct list *list = view_shown_list(view);

	if (edit(view, list->filter, key))
		list_release_cursor(list);
	else if (key == PRESS_ESCAPE)
		*list->filter = '\0';
}

static struct request type_time(struct view *view, int key)
{
	edit(view, view->typed_time, key);
	if (key == PRESS_ENTER && typed_time_parse(view->typed_time, &view->goal.time))
		return zoom_seek(view, GOAL_TIME);
	if (key == PRESS_ENTER && *view->typed_time)
		text_replace(&view->answer,
			     "That is not a time. Try 03:00, 2026-12-24 03:00, +90s or -10m.");
	return nothing;
}

static struct request take_key(struct view *view, int key)
{
	if (view->prompt == PROMPT_TIME)
		return type_time(view, key);
	*view->typed_time = '\0';
	/* Several keys may arrive between two frames, and each must see what the last one did. */
	view_update_list(view);
	if (scroll(view, key))
		return nothing;
	if (view->prompt == PROMPT_FILTER) {
		type_filter(view, key);
		return nothing;
	}
	if (view->helping) {
		view->helping = false;
		return (struct request){ .type = key == 'q' ? REQUEST_INTERRUPT : REQUEST_NONE };
	}
	if (view_shown_list(view))
		obey_in_list(view, view_shown_list(view), key);
	obey(view, key);
	return view_snapshot(view) && !passed_on(key) ? obey_with_sample(view, key) :
							(struct request){ .type = passed_on(key) };
}

enum { WHEEL_ROWS = 3 };

static struct request click_graph(struct view *view, const struct spot *spot, int x)
{
	int slot = (spot->area.x + spot->area.width - 1 - x) / spot->step;

	if (view->zoom.column_us)
		return zoom_show_column(view,
					view->zoom.right_us - slot * view->zoom.column_us - 1);
	view_show_age(view, (size_t)spot->value + (size_t)slot);
	return nothing;
}

/* A first click selects a row, and a second one opens it. */
static struct request click_row(struct view *view, struct list *list, int index)
{
	view->scroll_sockets = false;
	if (list->follows && index == list->cursor)
		return take_key(view, PRESS_ENTER);
	if (index < list->count)
		list_select(list, index);
	return nothing;
}

static struct request click(struct view *view, const struct spot *spot, struct area pointer)
{
	struct list *list = view_shown_list(view);

	if (spot->kind == SPOT_KEY)
		return take_key(view, spot->value);
	if (spot->kind == SPOT_GRAPH)
		return click_graph(view, spot, pointer.x);
	if (list && spot->kind == SPOT_ROWS)
		return click_row(view, list, spot->value + pointer.y - spot->area.y);
	if (list && spot->kind == SPOT_HEADING)
		list_sort_by(list, (enum column_id)spot->value,
			     (int)list->sorted == spot->value && !list->is_reversed);
	return nothing;
}

/* The wheel zooms the graph, and scrolls anything else. `spot` may be NULL. */
static void turn_wheel(struct view *view, const struct spot *spot, bool is_up)
{
	bool is_for_list = !view->helping && !(spot && spot->kind == SPOT_SOCKETS);

	if (spot && spot->kind == SPOT_GRAPH)
		take_key(view, is_up ? 'Z' : 'z');
	else
		scroll_by(view, is_for_list ? view_shown_list(view) : NULL,
			  is_up ? -WHEEL_ROWS : WHEEL_ROWS, 0);
}

/* What the mouse does depends on the part of the screen that it points at. */
static struct request take_mouse(struct view *view, int press)
{
	struct area pointer = screen_pointer();
	const struct spot *spot = NULL;

	for (size_t i = 0; i < view->spot_count; i++)
		if (area_holds(view->spots[i].area, pointer.x, pointer.y))
			spot = &view->spots[i];
	view->prompt = PROMPT_NONE;
	if (press != PRESS_CLICK)
		turn_wheel(view, spot, press == PRESS_WHEEL_UP);
	else if (view->helping)
		view->helping = false;
	else if (spot)
		return click(view, spot, pointer);
	return nothing;
}

struct request keys_handle(struct view *view, int key)
{
	bool was_paused = view->paused, had_processes = view->show_processes;
	bool is_mouse = key == PRESS_CLICK || key == PRESS_WHEEL_UP || key == PRESS_WHEEL_DOWN;
	struct request request;

	text_replace(&view->answer, NULL);
	request = is_mouse ? take_mouse(view, key) : take_key(view, key);
	if (view->show_processes != had_processes)
		request.type = REQUEST_PROCESSES;
	else if (view->paused != was_paused && request.type != REQUEST_GO)
		request.type = view->paused ? REQUEST_PAUSE : REQUEST_RESUME;
	if (request.type == REQUEST_RESUME ||
	    (request.type >= REQUEST_STEP && request.type <= REQUEST_END &&
	     view->playback->feed == FEED_FILE)) {
		view->goal.kind = GOAL_NONE;
		view->zoom.cursor_us = 0;
	}
	return request;
}
