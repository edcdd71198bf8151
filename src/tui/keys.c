#include "tui/keys.h"

#include <limits.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"
#include "tui/zoom.h"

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
	zoom_to_samples(view);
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

/* Moves the cursor and the rows on the screen together, as a page key or the wheel does. */
static void list_keys_scroll(struct list *list, int rows)
{
	list->scroll.first = MAX(list->scroll.first + rows, 0);
	list_select(list, list->cursor + rows);
}

static bool move_cursor(struct list *list, int key)
{
	if (key == PRESS_UP || key == PRESS_DOWN)
		list_select(list, list->cursor + (key == PRESS_UP ? -1 : 1));
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		list_keys_scroll(list,
				 key == PRESS_PAGE_UP ? -list->scroll.page : list->scroll.page);
	else
		return false;
	return true;
}

static bool sort(struct list *list, int key)
{
	if (key == '<' || key == '>' || key == 's')
		list_sort_beside(list, key == '<' ? -1 : 1);
	else if (key == 'I')
		list_sort_by(list, list->sorted, !list->is_reversed);
	else
		return false;
	return true;
}

/* Returns false if the key is not one of these. It may switch the list on. */
static bool list_keys_handle(struct view *view, int key)
{
	struct list *list = view_shown_list(view);

	/* Several keys may arrive between two frames, and each must see what the last one did. */
	view_update_list(view);
	switch (key) {
	case 'p':
		close_all(view);
		view->show_processes = !view->show_processes;
		return true;
	case 'c':
		next_scope(view);
		return true;
	case '/':
		if (!list)
			go_back(view);
		view->show_processes = true;
		view->prompt = PROMPT_FILTER;
		return true;
	case PRESS_ESCAPE:
		return go_back(view);
	case PRESS_ENTER:
		if (list)
			open_row(view, list);
		return true;
	default:
		return list && (sort(list, key) || ((!view->scroll_sockets || view_opened(view)) &&
						    move_cursor(list, key)));
	}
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

static enum request_type step_forward(struct view *view)
{
	if (view->age > 0)
		view->age--;
	else if (view->unseen.count > 0)
		history_push(&view->history, history_shift(&view->unseen));
	else if (view->playback->feed == FEED_FILE)
		return REQUEST_STEP;
	else if (view->paused_by_cursor)
		resume(view);
	return REQUEST_NONE;
}

static void next_focus(struct view *view)
{
	const struct record *sample = view_snapshot(view) ? &view_snapshot(view)->sample : NULL;

	view->focus++;
	if (!sample || view_focus(view, sample) == sample->rows)
		view->focus = 0;
}

static bool scroll(struct view *view, int key)
{
	struct scroll *list = view->helping ? &view->help : &view->sockets;

	if (key == PRESS_UP || key == PRESS_DOWN)
		list->first += key == PRESS_UP ? -1 : 1;
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		list->first += key == PRESS_PAGE_UP ? -list->page : list->page;
	else
		return false;
	list->first = MAX(list->first, 0);
	return true;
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

static enum request_type obey(struct view *view, int key)
{
	switch (key) {
	case '?':
	case 'h':
		view->helping = true;
		break;
	case ' ':
	case PRESS_ESCAPE:
		if (view->paused)
			resume(view);
		else
			view->paused = key == ' ';
		break;
	case PRESS_LEFT:
		view_show_age(view, view->age + 1);
		break;
	case PRESS_RIGHT:
		return step_forward(view);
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
	case 'f':
		next_focus(view);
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
		return passed_on(key);
	}
	return REQUEST_NONE;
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
	else if (key >= PRESS_UP && key != PRESS_ENTER)
		list_keys_handle(view, key);
}

static struct request type_time(struct view *view, int key)
{
	edit(view, view->typed_time, key);
	if (key == PRESS_ENTER && typed_time_parse(view->typed_time, &view->goal.time))
		return zoom_seek(view, GOAL_TIME);
	if (key == PRESS_ENTER && *view->typed_time)
		text_replace(&view->answer,
			     "That is not a time. Try 03:00, 2026-12-24 03:00, +90s or -10m.");
	return (struct request){ 0 };
}

/* Returns whether it was one of the keys that move through time. */
static bool travel(struct view *view, int key, struct request *request)
{
	if (key == 'z')
		zoom_out(view);
	else if (key == 'Z')
		zoom_in(view);
	else if (key == 'a')
		zoom_toggle_whole(view);
	else if (key == 'x' || key == 'n' || key == 'N')
		*request = zoom_seek(view, key == 'x' ? GOAL_MAXIMUM :
					   key == 'n' ? GOAL_NEXT_NEAR :
							GOAL_LAST_NEAR);
	else if ((key == PRESS_LEFT || key == PRESS_RIGHT) && view->zoom.column_us)
		*request = zoom_step(view, key == PRESS_RIGHT);
	else if (key == 't')
		view->prompt = PROMPT_TIME;
	else
		return false;
	return true;
}

static bool is_move(enum request_type request)
{
	return request >= REQUEST_STEP && request <= REQUEST_END;
}

struct request keys_handle(struct view *view, int key)
{
	bool was_paused = view->paused, had_processes = view->show_processes;
	struct request request = { 0 };

	text_replace(&view->answer, NULL);
	if (view->prompt == PROMPT_TIME)
		return type_time(view, key);
	*view->typed_time = '\0';
	if (view->prompt == PROMPT_FILTER) {
		type_filter(view, key);
		return request;
	}
	if (!view->helping && list_keys_handle(view, key))
		return (struct request){ .type = view->show_processes != had_processes ?
							 REQUEST_PROCESSES :
							 REQUEST_NONE };
	if (scroll(view, key))
		return request;
	if (view->helping) {
		view->helping = false;
		return (struct request){ .type = key == 'q' ? REQUEST_INTERRUPT : REQUEST_NONE };
	}
	if (key == PRESS_LEFT || key == PRESS_RIGHT)
		view->goal.kind = GOAL_NONE;
	if (view_snapshot(view) && travel(view, key, &request))
		return request;
	if ((key == PRESS_LEFT || key == PRESS_RIGHT) && view->history.count > 0) {
		view->zoom.cursor_us = 0;
		view_recall(view, NULL);
	}
	request.type = obey(view, key);
	if (view->paused != was_paused)
		request.type = view->paused ? REQUEST_PAUSE : REQUEST_RESUME;
	if (request.type == REQUEST_RESUME ||
	    (is_move(request.type) && view->playback->feed == FEED_FILE)) {
		view->goal.kind = GOAL_NONE;
		view->zoom.cursor_us = 0;
	}
	return request;
}

enum { WHEEL_ROWS = 3 };

static const struct request nothing = { .type = REQUEST_NONE };

static struct request click_graph(struct view *view, const struct spot *spot, int x)
{
	int slot = (spot->area.x + spot->area.width - 1 - x) / spot->step;
	bool was_paused = view->paused;

	if (view->zoom.column_us)
		return zoom_show_column(view,
					view->zoom.right_us - slot * view->zoom.column_us - 1);
	view_show_age(view, (size_t)spot->value + (size_t)slot);
	return (struct request){ .type = view->paused != was_paused ? REQUEST_PAUSE :
								      REQUEST_NONE };
}

/* A first click selects a row, and a second one opens it. */
static struct request click_row(struct view *view, struct list *list, int index)
{
	view->scroll_sockets = false;
	if (list->follows && index == list->cursor)
		return keys_handle(view, PRESS_ENTER);
	if (index < list->count)
		list_select(list, index);
	return nothing;
}

static struct request click(struct view *view, const struct spot *spot, struct area pointer)
{
	struct list *list = view_shown_list(view);

	if (spot->kind == SPOT_KEY)
		return keys_handle(view, spot->value);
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
	struct scroll *scroll = view->helping ? &view->help : &view->sockets;
	struct list *list = view_shown_list(view);
	int rows = is_up ? -WHEEL_ROWS : WHEEL_ROWS;

	if (spot && spot->kind == SPOT_GRAPH)
		keys_handle(view, is_up ? 'Z' : 'z');
	else if (list && !view->helping && !(spot && spot->kind == SPOT_SOCKETS))
		list_keys_scroll(list, rows);
	else
		scroll->first = MAX(scroll->first + rows, 0);
}

struct request mouse_handle(struct view *view, int press, struct area pointer)
{
	const struct spot *spot = NULL;

	for (size_t i = 0; i < view->spot_count; i++)
		if (area_holds(view->spots[i].area, pointer.x, pointer.y))
			spot = &view->spots[i];
	text_replace(&view->answer, NULL);
	view->prompt = PROMPT_NONE;
	if (press != PRESS_CLICK)
		turn_wheel(view, spot, press == PRESS_WHEEL_UP);
	else if (view->helping)
		view->helping = false;
	else if (spot)
		return click(view, spot, pointer);
	return nothing;
}
