#include "tui/mouse.h"

#include "base/compare.h"
#include "base/text.h"
#include "tui/keys.h"
#include "tui/list_keys.h"
#include "tui/zoom.h"

enum { WHEEL_ROWS = 3 };

static const struct request nothing = { .type = REQUEST_NONE };

static struct request click_graph(struct view *view, const struct spot *spot, int x)
{
	int place = (spot->area.x + spot->area.width - 1 - x) / spot->step;
	bool was_paused = view->paused;

	if (view->zoom.column_us)
		return zoom_show_column(view,
					view->zoom.right_us - place * view->zoom.column_us - 1);
	view_show_age(view, (size_t)spot->value + (size_t)place);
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
