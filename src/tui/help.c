#include "tui/help.h"

#include "base/memory.h"
#include "base/text.h"
#include "tui/warnings.h"
#include "tui/widgets.h"

enum { KEY_COLUMNS = 12, WITH_EXAMPLES_FROM = 72 };

enum when {
	ALWAYS,
	WHEN_LIVE,
	WHEN_FILE,
	WHEN_PROCESSES,
	WHEN_SOCKETS,
	WHEN_COUNTING, /* and not on the probe alone */
};

/* In the order in which they leave the key bar last. No `keys` stands for the arrows. */
static const struct binding {
	const char *keys;
	const char *word; /* on the key bar, or NULL */
	const char *help;
	enum when when;
} bindings[] = {
	{ "q", "quit", "quit", ALWAYS },
	{ "?", "help", "this help; so does h", ALWAYS },
	{ "space", "pause", "pause the display; measuring goes on", ALWAYS },
	{ "p", "procs", "show or hide the processes", WHEN_COUNTING },
	{ "f", "socket", "one socket's or node's history", WHEN_SOCKETS },
	{ "zZ", "zoom", "zoom out or in", ALWAYS },
	{ "a", "all", "all of the time, or single samples", ALWAYS },
	{ "x", "highest", "go to the highest sample", ALWAYS },
	{ "s", "sort", "sort by share, name or pid", WHEN_PROCESSES },
	{ "c", "cgroups", "processes, cgroups, or resctrl's groups", WHEN_PROCESSES },
	{ "+-", "interval", "a longer or a shorter interval", WHEN_LIVE },
	{ "[]", "seek", "30 samples back or on", WHEN_FILE },
	{ "+-", "speed", "play faster or slower", WHEN_FILE },
	{ NULL, "history", "step through the samples or columns", ALWAYS },
	{ "nN", "limit", "go to the next or last time near the limit", WHEN_COUNTING },
	{ "t", "time", "go to a time that you type", ALWAYS },
	{ "m", "mark", "drop a mark, which begins a phase", WHEN_LIVE },
	{ "1", "channels", "show or hide the channels", WHEN_COUNTING },
	{ "u", "units", "automatic, MB, GB, MiB or GiB", ALWAYS },
	{ "r", "reset", "start the means and the totals anew", ALWAYS },
	{ "{}", "jump", "a tenth of the recording back or on", WHEN_FILE },
	{ "Home End", NULL, "the start or the end of the recording", WHEN_FILE },
	{ "Up Down", NULL, "scroll; so do PgUp and PgDn", ALWAYS },
	{ "Tab", NULL, "scroll the sockets, or the processes", WHEN_PROCESSES },
	{ "Esc", NULL, "back to the present", ALWAYS },
};

static const char *const glossary[][2] = {
	{ "", "" },
	{ "peak", "the most that this memory could move" },
	{ "load", "the share of that which is in use" },
	{ "limit", "DRAM saturates at 70 to 85% of peak" },
	{ "highest", "the busiest sample that was seen" },
	{ "latency", "the time that one read from DRAM takes" },
	{ "~", "approximate: see imctop --list" },
	{ "scaled", "extrapolated: events took turns" },
	{ "estimated", "from the cores; misses DMA and more" },
	{ "partial", "a lower bound: some went uncounted" },
	{ "missing", "not counted" },
	{ "implausible", "a counter leapt; dropped" },
	{ "", "" },
	{ "man imctop", "explains how to read the numbers" },
};

static const char *const probe_glossary[][2] = {
	{ "", "" },
	{ "latency", "how long one read from DRAM takes" },
	{ "one core", "how fast it can read; not the traffic" },
	{ "quiet", "calibrated, or else the best so far" },
	{ "contention", "other tasks or guests use this memory" },
	{ "highest", "the sample with the worst latency" },
	{ "", "" },
	{ "man imctop", "explains these under THE PROBE" },
};

static bool applies(const struct binding *binding, const struct view *view)
{
	const struct record *sample = view_moment(view) ? &view_moment(view)->sample : NULL;

	switch (binding->when) {
	case WHEN_LIVE:
		return view->playback->feed == FEED_LIVE;
	case WHEN_FILE:
		return view->playback->feed == FEED_FILE;
	case WHEN_PROCESSES:
		return view->show_processes || (view->helping && !view_is_probe_only(view));
	case WHEN_SOCKETS:
		return view->helping ||
		       (sample && (record_count(sample, sample->rows, SCOPE_SOCKET) > 1 ||
				   record_count(sample, sample->rows, SCOPE_NODE) > 0));
	case WHEN_COUNTING:
		return !view_is_probe_only(view);
	default:
		return true;
	}
}

void draw_keys(const struct view *view, struct area area)
{
	struct pen pen = pen_at(area, 0);

	if (view->is_typing) {
		pen_write(&pen, STYLE_BAR,
			  area.width >= WITH_EXAMPLES_FROM ?
				  " Go to (03:00, 2026-12-24 03:00, +90s, -10m): " :
				  " Go to: ");
		pen_field(&pen, STYLE_BAR_STRONG, -pen_room(&pen), formatted("%s_", view->typed));
		return;
	}
	if (view->helping) {
		pen_field(&pen, STYLE_BAR, -area.width, " Up and Down scroll; other keys close");
		return;
	}
	for (size_t i = 0; i < COUNT_OF(bindings); i++) {
		const struct binding *binding = &bindings[i];
		const char *keys = binding->keys ? binding->keys : screen_glyphs()->arrows;

		if (!binding->word || !applies(binding, view) ||
		    text_columns(keys) + text_columns(binding->word) + 2 > pen_room(&pen))
			continue;
		pen_write(&pen, STYLE_BAR_STRONG, formatted(" %s", keys));
		pen_write(&pen, STYLE_BAR, formatted(" %s ", binding->word));
	}
	pen_repeat(&pen, STYLE_BAR, " ", pen_room(&pen));
}

void draw_help(struct view *view, struct area area)
{
	const char *lines[COUNT_OF(bindings) + COUNT_OF(glossary) + COUNT_OF(probe_glossary)][2];
	struct name_list warnings = warning_lines(view, area.width);
	bool is_probe = view_is_probe_only(view);
	const char *const(*terms)[2] = is_probe ? probe_glossary : glossary;
	size_t term_count = is_probe ? COUNT_OF(probe_glossary) : COUNT_OF(glossary);
	int count = 0, above = (int)warnings.count;

	for (size_t i = 0; i < COUNT_OF(bindings); i++) {
		if (applies(&bindings[i], view)) {
			lines[count][0] = bindings[i].keys ? bindings[i].keys : "Left Right";
			lines[count++][1] = bindings[i].help;
		}
	}
	for (size_t i = 0; i < term_count; i++) {
		lines[count][0] = terms[i][0];
		lines[count++][1] = terms[i][1];
	}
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
		pen_field(&pen, STYLE_STRONG, -KEY_COLUMNS, lines[i - above][0]);
		pen_write(&pen, STYLE_PLAIN, lines[i - above][1]);
	}
	name_list_free(&warnings);
}
