#include "tui/keys.h"

#include <sys/param.h>

#include "base/memory.h"

static void resume(struct view *view)
{
	view->paused = view->paused_by_cursor = false;
	view->age = 0;
	while (view->unseen.count > 0)
		history_push(&view->history, history_shift(&view->unseen));
}

static void step_back(struct view *view)
{
	if (view->age + 1 >= view->history.count)
		return;
	view->paused_by_cursor |= !view->paused;
	view->paused = true;
	view->age++;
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

static void reset(struct view *view)
{
	resume(view);
	view->running = running_start();
	history_restate(&view->history, view->running);
}

static void next_list(struct view *view)
{
	bool has_groups =
		view_moment(view) && record_lists(&view_moment(view)->sample, SCOPE_GROUP);

	view->list = view->list == SCOPE_PROCESS	      ? SCOPE_CGROUP :
		     view->list == SCOPE_CGROUP && has_groups ? SCOPE_GROUP :
								SCOPE_PROCESS;
}

static void next_focus(struct view *view)
{
	const struct record *sample = view_moment(view) ? &view_moment(view)->sample : NULL;

	if (!sample || ++view->focus > record_count(sample, sample->rows, SCOPE_SOCKET))
		view->focus = 0;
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
		step_back(view);
		break;
	case PRESS_RIGHT:
		return step_forward(view);
	case 'u':
		view->unit = (view->unit + 1) % UNIT_COUNT;
		break;
	case 'r':
		reset(view);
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
		next_list(view);
		break;
	case 'f':
		next_focus(view);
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
	return REQUEST_NONE;
}

enum request_type keys_handle(struct view *view, int key)
{
	bool was_paused = view->paused;
	enum request_type request;

	if (scroll(view, key))
		return REQUEST_NONE;
	if (view->helping) {
		view->helping = false;
		return key == 'q' ? REQUEST_INTERRUPT : REQUEST_NONE;
	}
	request = obey(view, key);
	if (view->paused != was_paused)
		return view->paused ? REQUEST_PAUSE : REQUEST_RESUME;
	return request;
}
