#include "tui/panels.h"

#include "base/memory.h"
#include "base/text.h"

struct name_list warning_lines(const struct view *view, int width)
{
	const struct snapshot *snapshot = view_snapshot(view);
	struct name_list lines = { 0 };

	if (view->outputs->failure)
		wrap_text(&lines, "! ",
			  formatted("An output is not being written: %s", view->outputs->failure),
			  width);
	if (view->zoom.column_us && view_timeline(view)->has_overlap)
		wrap_text(&lines, "! ", "Some samples share a time, and their columns blend them.",
			  width);
	if (view->playback->survey_problem)
		wrap_text(&lines, "! ",
			  formatted("The rest cannot be read: %s", view->playback->survey_problem),
			  width);
	for (size_t i = 0; snapshot && i < snapshot->sample.warnings.count; i++)
		wrap_text(&lines, "! ", snapshot->sample.warnings.names[i], width);
	return lines;
}

void draw_warnings(struct view *view, struct area area)
{
	struct name_list lines = warning_lines(view, area.width);

	for (int row = 0; row < area.height && (size_t)row < lines.count; row++) {
		struct pen pen = pen_at(area, row);

		if (row == area.height - 1 && (size_t)area.height < lines.count)
			pen_write_last(&pen, STYLE_FAINT, " (? for more)");
		pen_write(&pen, STYLE_NOTABLE, lines.names[row]);
	}
	name_list_free(&lines);
}

enum { KEY_COLUMNS = 12, WITH_EXAMPLES_FROM = 72 };

enum when {
	ALWAYS,
	WHEN_LIVE,
	WHEN_FILE,
	WHEN_LIST,
	WHEN_NO_LIST,
	WHEN_CGROUPS_NEXT, /* the key c would list them */
	WHEN_CGROUPS_PAST,
	WHEN_OPENED, /* or filtered */
	WHEN_SOCKETS,
	WHEN_COUNTING, /* and not on the probe alone */
	WHEN_PROBING,
};

/* A narrow key bar leaves out the last ones. NULL for `keys` stands for Left and Right. */
static const struct binding {
	const char *keys;
	int press; /* what a click on the key bar presses */
	enum when when;
	const char *word; /* on the key bar, or NULL */
	const char *help; /* or NULL */
} bindings[] = {
	{ "q", 'q', ALWAYS, "quit", "quit" },
	{ "?", '?', ALWAYS, "help", "show this help; h does the same" },
	{ "Esc", PRESS_ESCAPE, WHEN_OPENED, "back", NULL },
	{ "p", 'p', WHEN_NO_LIST, "processes", NULL },
	{ "c", 'c', WHEN_CGROUPS_NEXT, "cgroups", NULL },
	{ "c", 'c', WHEN_CGROUPS_PAST, "next list", NULL },
	{ "p", 0, WHEN_LIST, NULL, "show or hide the processes" },
	{ "c", 0, WHEN_LIST, NULL, "switch to cgroups (containers, services, jobs) and back" },
	{ "Enter", PRESS_ENTER, WHEN_LIST, "open",
	  "open the selected row: its history, and its processes" },
	{ "/", '/', WHEN_LIST, "filter", "filter the list by name, user, cgroup or pid" },
	{ "s", 's', WHEN_LIST, "sort", "sort by the next column" },
	{ "< >", 0, WHEN_LIST, NULL, "sort by the column to the left or right" },
	{ "I", 0, WHEN_LIST, NULL, "reverse the order" },
	{ "Up Down", 0, ALWAYS, NULL, "select a row, or scroll; PgUp and PgDn move a page" },
	{ "Tab", 0, WHEN_LIST, NULL, "switch Up and Down between the list and the sockets" },
	{ "Esc", 0, ALWAYS, NULL, "clear the filter, close the row, or return to the present" },
	{ "space", ' ', ALWAYS, "pause", "pause the display; measuring goes on" },
	{ "p", 'p', WHEN_LIST, "hide", NULL },
	{ "1", '1', WHEN_COUNTING, "channels", "show or hide the memory channels" },
	{ "f", 'f', WHEN_SOCKETS, "socket", "show the history of one socket or node" },
	{ "zZ", 'z', ALWAYS, "zoom", "zoom the graph out or in" },
	{ "a", 'a', ALWAYS, "all", "show the whole run; press it again to go back" },
	{ "x", 'x', ALWAYS, "highest", "go to the highest sample" },
	{ "+-", '+', WHEN_LIVE, "interval", "make the interval longer or shorter" },
	{ "[]", ']', WHEN_FILE, "seek", "go 30 samples back or forward" },
	{ "+-", '+', WHEN_FILE, "speed", "play faster or slower" },
	{ NULL, PRESS_LEFT, ALWAYS, "history", NULL },
	{ "Left Right", 0, ALWAYS, NULL, "step through the samples, or the columns of the graph" },
	{ "nN", 'n', WHEN_COUNTING, "limit", "go to the next or previous time near the limit" },
	{ "nN", 'n', WHEN_PROBING, "slow", "go to the next or previous time of contention" },
	{ "t", 't', ALWAYS, "time", "go to a time that you type" },
	{ "m", 'm', WHEN_LIVE, "mark", "set a mark, which begins a new phase" },
	{ "u", 'u', ALWAYS, "units", "change the unit: automatic, MB, GB, MiB or GiB" },
	{ "r", 'r', ALWAYS, "reset", "reset the mean, the highest and the bytes moved" },
	{ "{}", '}', WHEN_FILE, "jump", "go back or forward by a tenth of the recording" },
	{ "Home End", 0, WHEN_FILE, NULL, "go to the start or the end of the recording" },
	{ "click", 0, ALWAYS, NULL, "select or open a row, sort a column, or pick a time" },
	{ "wheel", 0, ALWAYS, NULL, "scroll a list, or zoom the graph" },
	/* The glossary. */
	{ "", 0, ALWAYS, NULL, "" },
	{ "peak", 0, WHEN_COUNTING, NULL, "the most that this memory could move in theory" },
	{ "load", 0, WHEN_COUNTING, NULL, "the traffic, as a share of the peak" },
	{ "limit", 0, WHEN_COUNTING, NULL, "DRAM saturates well below its peak" },
	{ "near", 0, WHEN_COUNTING, NULL, "! marks when any socket or node was near its limit" },
	{ "share", 0, WHEN_COUNTING, NULL, "a row's part of the machine's traffic" },
	{ "stalled", 0, WHEN_COUNTING, NULL,
	  "the part of its cycles in which it waited for loads" },
	{ "remote", 0, WHEN_COUNTING, NULL,
	  "the part of its reads that another socket's memory served" },
	{ "CPU", 0, WHEN_COUNTING, NULL, "the CPU time that it used; 100% is one CPU" },
	{ "latency", 0, ALWAYS, NULL, "the time that one read from DRAM takes" },
	{ "~", 0, WHEN_COUNTING, NULL, "the peak is approximate; imctop --list says why" },
	{ "scaled", 0, WHEN_COUNTING, NULL,
	  "extrapolated, because events took turns on the counters" },
	{ "estimated", 0, WHEN_COUNTING, NULL,
	  "worked out from the cores' events, which miss DMA and more" },
	{ "partial", 0, WHEN_COUNTING, NULL,
	  "a lower bound, because some traffic was not counted" },
	{ "missing", 0, WHEN_COUNTING, NULL, "nothing was counted" },
	{ "implausible", 0, WHEN_COUNTING, NULL, "a counter jumped, so the sample was dropped" },
	{ "one core", 0, WHEN_PROBING, NULL,
	  "how fast one core can read; this is not the traffic" },
	{ "quiet", 0, WHEN_PROBING, NULL, "the calibrated figure, or else the best so far" },
	{ "contention", 0, WHEN_PROBING, NULL, "other tasks or guests are using this memory" },
	{ "highest", 0, WHEN_PROBING, NULL, "the sample with the worst latency" },
	{ "", 0, ALWAYS, NULL, "" },
	{ "man 7 imctop", 0, WHEN_COUNTING, NULL, "explains more under READING THE NUMBERS" },
	{ "man 7 imctop", 0, WHEN_PROBING, NULL, "explains more under THE PROBE" },
};

static bool applies(const struct binding *binding, struct view *view)
{
	const struct record *sample = view_snapshot(view) ? &view_snapshot(view)->sample : NULL;

	switch (binding->when) {
	case WHEN_LIVE:
		return view->playback->feed == FEED_LIVE;
	case WHEN_FILE:
		return view->playback->feed == FEED_FILE;
	case WHEN_LIST:
		return view_shown_list(view) || (view->helping && !view_is_probe_only(view));
	case WHEN_NO_LIST:
		return !view->show_processes && !view_is_probe_only(view);
	case WHEN_CGROUPS_NEXT:
		return view->show_processes ?
			       view->list.scope == SCOPE_PROCESS && !view_opened(view) :
			       !view_is_probe_only(view);
	case WHEN_CGROUPS_PAST:
		return view->show_processes && view->list.scope != SCOPE_PROCESS &&
		       !view_opened(view);
	case WHEN_OPENED:
		return view_opened(view) || (view->show_processes && *view->list.filter);
	case WHEN_SOCKETS:
		return view->helping ||
		       (sample && (record_count(sample, sample->rows, SCOPE_SOCKET) > 1 ||
				   record_count(sample, sample->rows, SCOPE_NODE) > 0));
	case WHEN_COUNTING:
		return !view_is_probe_only(view) && (view->helping || !view_opened(view));
	case WHEN_PROBING:
		return view_is_probe_only(view);
	default:
		return true;
	}
}

static void draw_prompt(struct view *view, struct pen pen)
{
	static const char *const labels[][2] = {
		[PROMPT_TIME] = { " Go to: ", " Go to (03:00, 2026-12-24 03:00, +90s, -10m): " },
		[PROMPT_FILTER] = { " Filter: ",
				    " Filter by name, user or cgroup (Enter keeps it): " },
	};
	const char *typed =
		view->prompt == PROMPT_TIME ? view->typed_time : view_shown_list(view)->filter;

	pen_write(&pen, STYLE_BAR, labels[view->prompt][pen_room(&pen) >= WITH_EXAMPLES_FROM]);
	pen_write_end(&pen, STYLE_BAR_STRONG, formatted("%s_", typed));
	pen_repeat(&pen, STYLE_BAR, " ", pen_room(&pen));
}

void draw_keys(struct view *view, struct area area)
{
	struct pen pen = pen_at(area, 0);

	if (view->prompt) {
		draw_prompt(view, pen);
		return;
	}
	if (view->helping) {
		pen_field(&pen, STYLE_BAR, -area.width, " Up and Down scroll; other keys close");
		return;
	}
	for (size_t i = 0; i < COUNT_OF(bindings); i++) {
		const struct binding *binding = &bindings[i];
		const char *keys = binding->keys ? binding->keys : screen_glyphs()->arrows;
		int width =
			binding->word ? text_columns(keys) + text_columns(binding->word) + 2 : 0;

		if (!binding->word || !applies(binding, view) || width > pen_room(&pen))
			continue;
		view_add_spot(view, (struct spot){ SPOT_KEY,
						   { pen.x, pen.y, width, 1 },
						   .value = binding->press });
		pen_write(&pen, STYLE_BAR_STRONG, formatted(" %s", keys));
		pen_write(&pen, STYLE_BAR, formatted(" %s ", binding->word));
	}
	pen_repeat(&pen, STYLE_BAR, " ", pen_room(&pen));
}

void draw_help(struct view *view, struct area area)
{
	const struct binding *lines[COUNT_OF(bindings)];
	struct name_list warnings = warning_lines(view, area.width);
	int count = 0, above = (int)warnings.count;

	for (size_t i = 0; i < COUNT_OF(bindings); i++)
		if (bindings[i].help && applies(&bindings[i], view))
			lines[count++] = &bindings[i];
	draw_title(pen_at(area, 0), STYLE_STRONG,
		   formatted("%s%s", above ? "Warnings and keys" : "Keys",
			     scroll_fit(&view->help, above + count, area.height - 1)));
	for (int i = view->help.first; i < above + count && i - view->help.first < view->help.page;
	     i++) {
		struct pen pen = pen_at(area, 1 + i - view->help.first);

		if (i < above) {
			pen_write(&pen, STYLE_NOTABLE, warnings.names[i]);
			continue;
		}
		pen_field(&pen, STYLE_STRONG, -KEY_COLUMNS, lines[i - above]->keys);
		pen_write(&pen, STYLE_PLAIN, lines[i - above]->help);
	}
	name_list_free(&warnings);
}
