#include "tui/panels.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/ranking.h"

/* What the lines of one list share. */
struct list_layout {
	const struct list *list;
	const struct record *sample;
	enum unit unit;
	int widths[COLUMN_COUNT];
};

static struct list_layout plan_layout(const struct view *view, const struct list *list, int width)
{
	struct list_layout layout = { list, &view_snapshot(view)->sample, view_unit(view), { 0 } };

	columns_fit(list->columns, list->sorted, width, layout.widths);
	return layout;
}

/*
 * Text is aligned left, after a blank. A long path keeps its end, and a long name of a container
 * both ends, since those tell it from the others.
 */
static void draw_cell(struct pen *pen, enum style style, const struct list_layout *layout,
		      enum column_id id, const char *text)
{
	struct pen cell = { pen->x, pen->y, MIN(pen->x + layout->widths[id], pen->end) };
	bool is_cgroup = id == COLUMN_CGROUP || layout->list->scope == SCOPE_CGROUP;

	pen_repeat(&cell, style, " ",
		   column_is_text(id) ? 1 : pen_room(&cell) - text_columns(text));
	if (is_cgroup && *text == '/')
		pen_write_end(&cell, style, text);
	else if (is_cgroup)
		pen_write_ends(&cell, style, text);
	else
		pen_write_start(&cell, style, text);
	pen_repeat(&cell, style, " ", pen_room(&cell));
	pen->x = cell.end;
}

static enum style style_of(enum column_id id)
{
	if (id == COLUMN_QUALITY)
		return STYLE_NOTABLE;
	return id <= COLUMN_WRITE ? STYLE_STRONG : STYLE_PLAIN;
}

static void draw_row(struct pen pen, const struct list_layout *layout, const struct row *row,
		     bool has_cursor)
{
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		struct cell cell = { NAN, layout->list->cursor_cgroup };

		if (!layout->widths[id])
			continue;
		if (!has_cursor || id != COLUMN_CGROUP)
			cell = column_cell(id, layout->sample, row);
		draw_cell(&pen, has_cursor ? STYLE_BAR : style_of(id), layout, id,
			  column_format(id, cell, layout->unit));
	}
}

/* Only the headings of a list that can be sorted have a marker, and respond to the mouse. */
static void draw_headings(struct view *view, struct pen pen, const struct list_layout *layout,
			  bool can_sort)
{
	const struct list *list = layout->list;
	const char *marker =
		list_is_descending(list) ? screen_glyphs()->below : screen_glyphs()->above;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		bool is_sorted = can_sort && id == list->sorted;
		const char *heading = column_heading(id, list->scope, layout->sample);

		if (!layout->widths[id])
			continue;
		if (can_sort)
			view_add_spot(view, (struct spot){ SPOT_HEADING,
							   { pen.x, pen.y, layout->widths[id], 1 },
							   .value = (int)id });
		if (is_sorted)
			heading = column_is_text(id) ? formatted("%s%s", heading, marker) :
						       formatted("%s%s", marker, heading);
		draw_cell(&pen, is_sorted ? STYLE_STRONG : STYLE_FAINT, layout, id, heading);
	}
}

static void draw_unattributed(struct pen pen, const struct list_layout *layout)
{
	const struct record *sample = layout->sample;
	int64_t bytes = record_unexplained_bytes(sample);

	pen_field(&pen, STYLE_PLAIN, layout->widths[COLUMN_SHARE],
		  format_percent(
			  part_of((double)bytes, (double)sample->rows[MACHINE].flow.bytes[TOTAL])));
	pen_field(&pen, STYLE_PLAIN, layout->widths[COLUMN_READ],
		  format_figure(record_rate_of(sample, bytes) / unit_bytes(layout->unit)));
	pen_write(&pen, STYLE_FAINT,
		  record_has_task_figure(sample, "write_bytes") ?
			  " unattributed: DMA, other tasks" :
			  " unattributed: writes, DMA, other tasks");
}

static const char *why_empty(const struct view *view, const struct list *list)
{
	const struct snapshot *snapshot = view_snapshot(view);
	const struct record *sample = &snapshot->sample;

	if (snapshot->lost_processes)
		return "The processes of so old a sample are no longer kept. --record keeps them all.";
	if (*list->filter && record_count(sample, sample->rows, list->scope) > 0)
		return "Nothing in this sample matches the filter. Esc clears the filter.";
	if (list->scope == SCOPE_GROUP)
		return "resctrl has no groups. The options --pid and --cgroup create them.";
	if (view->playback->task_problem)
		return view->playback->task_problem;
	if (sample->attribution.event)
		return list == &view->members ? "This sample lists no process of this cgroup." :
						"No process was sampled in this interval.";
	return view->playback->feed == FEED_LIVE ?
		       "The processes appear after the next whole interval." :
		       "This recording has no processes. Record with -P to include them.";
}

static void draw_paragraph(struct area area, const char *text)
{
	struct name_list lines = { 0 };

	wrap_text(&lines, "", text, area.width);
	for (int row = 1; row < area.height && (size_t)row <= lines.count; row++) {
		struct pen pen = pen_at(area, row);

		pen_write(&pen, STYLE_PLAIN, lines.names[row - 1]);
	}
	name_list_free(&lines);
}

/* Says how the figures came about, and in which unit they are. */
static const char *method_of(const struct list_layout *layout)
{
	const char *unit = unit_names[layout->unit], *event = layout->sample->attribution.event;

	if (layout->list->scope == SCOPE_GROUP)
		return formatted("measured by resctrl in %s/s", unit);
	if (layout->list->columns & COLUMN_BIT(COLUMN_READ))
		return formatted("estimated %s/s and share of the machine's traffic", unit);
	return event ? formatted("estimated from %s", event) : "estimated";
}

static const char *subject_of(const struct view *view, const struct list_layout *layout)
{
	const struct row *cgroup = list_cursor_row(&view->list);

	if (layout->list != &view->members)
		return capitalised(scopes[layout->list->scope].plural);
	return layout->list->count > 0 && record_find_same(layout->sample, cgroup) &&
			       isnan(column_cell(COLUMN_PROCESSES, layout->sample, cgroup).number) ?
		       "Some of its processes" :
		       "Its processes";
}

static void draw_list_title(const struct view *view, struct pen pen,
			    const struct list_layout *layout, const char *range)
{
	const struct attribution *attribution = &layout->sample->attribution;
	const struct list *list = layout->list;
	bool is_sampled = scopes[list->scope].is_sampled;
	int end = pen.end;

	pen_write_last(&pen, STYLE_FAINT, range);
	if (is_sampled && attribution->lost_samples > 0)
		pen_write_last(&pen, STYLE_NOTABLE,
			       formatted(" %" PRId64 " samples lost", attribution->lost_samples));
	if (is_sampled && attribution->throttles > 0)
		pen_write_last(&pen, STYLE_NOTABLE, " throttled");
	pen_write(&pen, STYLE_STRONG, subject_of(view, layout));
	if (*list->filter)
		pen_write(&pen, STYLE_NOTABLE, formatted(" matching \"%s\"", list->filter));
	pen.end += pen.end == end;
	draw_title(pen, STYLE_STRONG, formatted(", %s", method_of(layout)));
}

void draw_list(struct view *view, struct area area)
{
	struct list *list = view_shown_list(view);
	struct scroll *scroll = &list->scroll;
	struct list_layout layout = plan_layout(view, list, area.width);
	bool has_foot = area.height > LIST_FRAME_ROWS + 1 && list == &view->list &&
			list->columns & COLUMN_BIT(COLUMN_READ);
	struct area rows = { area.x, area.y + 2, area.width, area.height - 2 - has_foot };

	scroll->first = MIN(MAX(scroll->first, list->cursor - rows.height + 1), list->cursor);
	draw_list_title(view, pen_at(area, 0), &layout,
			scroll_fit(scroll, list->count, rows.height));
	if (list->count == 0) {
		draw_paragraph(area, why_empty(view, list));
		return;
	}
	draw_headings(view, pen_at(area, 1), &layout, true);
	view_add_spot(view, (struct spot){ SPOT_ROWS, rows, .value = scroll->first });
	for (int i = scroll->first; i < MIN(list->count, scroll->first + rows.height); i++) {
		struct pen pen = pen_at(rows, i - scroll->first),
			   margin = { pen.x - 1, pen.y, pen.x };

		/* The marker is for those who cannot see the reversed colours. */
		pen_write(&margin, STYLE_STRONG, i == list->cursor ? ">" : "");
		draw_row(pen, &layout, &list->rows[i], i == list->cursor);
	}
	if (has_foot)
		draw_unattributed(pen_at(rows, rows.height), &layout);
}

void draw_opened(struct view *view, struct area area)
{
	const struct list *list = view_opened(view);
	struct list_layout layout = { list, &view_snapshot(view)->sample, view_unit(view), { 0 } };
	const struct row *found = record_find_same(layout.sample, list_cursor_row(list));
	struct row row = found ? *found : row_without_figures(list_cursor_row(list));
	struct pen pen = pen_at(area, 0);

	/* The names have lines of their own, which leaves room for every figure. */
	columns_fit(list->columns & ~(COLUMN_BIT(COLUMN_NAME) | COLUMN_BIT(COLUMN_CGROUP)),
		    list->scope == SCOPE_GROUP ? COLUMN_TOTAL : COLUMN_SHARE, area.width,
		    layout.widths);
	layout.widths[COLUMN_NAME] = 0;
	if (!found)
		pen_write_last(&pen, STYLE_NOTABLE, " not in this sample");
	pen.end += found != NULL;
	draw_title(pen, STYLE_STRONG,
		   formatted("%s %s", capitalised(scopes[row.scope].name), row_title(&row)));
	if (area.height > 2) {
		draw_headings(view, pen_at(area, 1), &layout, false);
		draw_row(pen_at(area, 2), &layout, &row, false);
	}
	if (area.height > 3 && row.user.cgroup) {
		const char *label = text_or(list->cursor_cgroup, "/");
		bool is_named = row.scope == SCOPE_PROCESS && *label != '/';

		pen = pen_at(area, 3);
		pen_write(&pen, STYLE_FAINT, row.scope == SCOPE_PROCESS ? "cgroup " : "path ");
		if (is_named)
			pen_write_ends(&pen, STYLE_PLAIN, label);
		else
			pen_write_end(&pen, STYLE_PLAIN, row.user.cgroup);
	}
}
