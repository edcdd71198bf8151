#include "tui/list_keys.h"

#include "base/compare.h"
#include "base/text.h"
#include "model/ranking.h"
#include "tui/zoom.h"

static void close_all(struct view *view)
{
	view->list.is_open = view->members.is_open = false;
}

static void next_scope(struct view *view)
{
	enum scope scope = view->show_processes ? view->list.scope : SCOPE_PROCESS;
	bool has_groups =
		view_moment(view) && record_lists(&view_moment(view)->sample, SCOPE_GROUP);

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

void list_keys_scroll(struct list *list, int rows)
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
	if (key == 's')
		list_sort_next(list);
	else if (key == '<' || key == '>')
		list_sort_beside(list, key == '<' ? -1 : 1);
	else if (key == 'I')
		list_sort_by(list, list->sorted, !list->is_reversed);
	else
		return false;
	return true;
}

bool list_keys_handle(struct view *view, int key)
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
