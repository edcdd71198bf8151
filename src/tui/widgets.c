#include "tui/widgets.h"

#include <string.h>

#include "base/compare.h"
#include "base/text.h"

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

const char *of_focus(const struct view *view)
{
	const struct row *focus = view_focus(view, &view_moment(view)->sample);

	return focus->scope == SCOPE_MACHINE ? "" : formatted(" of %s", row_label(focus));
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
