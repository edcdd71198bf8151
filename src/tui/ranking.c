#include "tui/ranking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "tui/widgets.h"

enum {
	SHARE_COLUMNS = 5,
	BAR_COLUMNS = 10,
	PID_COLUMNS = 8,
	NAME_COLUMNS = 17,
	ROOMY_COLUMNS = 60,
	PROBLEM_ROWS = 6,
};

struct line {
	const struct row *process; /* the first, in a cgroup's line */
	const char *name;
	double share;
	int64_t number; /* the pid, or how many processes the cgroup has */
};

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct line *)a)->name, ((const struct line *)b)->name);
}

static int by_share(const void *a, const void *b)
{
	int order = ORDER(((const struct line *)b)->share, ((const struct line *)a)->share);

	return order ? order : by_name(a, b);
}

static int by_number(const void *a, const void *b)
{
	return ORDER(((const struct line *)a)->number, ((const struct line *)b)->number);
}

static size_t group_by_name(struct line *lines, size_t count)
{
	size_t groups = 0;

	memory_sort(lines, count, sizeof *lines, by_name);
	for (size_t i = 0; i < count; i++) {
		if (groups > 0 && by_name(&lines[i], &lines[groups - 1]) == 0) {
			lines[groups - 1].share += lines[i].share;
			lines[groups - 1].number++;
		} else {
			lines[groups] = lines[i];
			lines[groups++].number = 1;
		}
	}
	return groups;
}

static size_t make_lines(const struct view *view, const struct record *sample, struct line *lines)
{
	static int (*const orders[PROCESS_ORDERS])(const void *,
						   const void *) = { by_share, by_name, by_number };
	size_t count = 0;

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		lines[count++] = (struct line){
			process, text_or(view->by_cgroup ? process->cgroup : process->name, "-"),
			process->share, process->number
		};
	if (view->by_cgroup)
		count = group_by_name(lines, count);
	memory_sort(lines, count, sizeof *lines, orders[view->order]);
	return count;
}

static void draw_line(const struct view *view, struct pen pen, const struct line *line)
{
	bool roomy = pen_room(&pen) >= ROOMY_COLUMNS;
	struct flow share = unknown_flow;

	share.rate[TOTAL] = line->share;
	pen_field(&pen, STYLE_STRONG, SHARE_COLUMNS, format_percent(line->share));
	if (roomy) {
		pen.x++;
		draw_bar(&pen, BAR_COLUMNS, &share, 1);
	}
	pen_field(&pen, STYLE_PLAIN, PID_COLUMNS, format_count(line->number));
	pen.x++;
	if (!view->by_cgroup)
		pen_field(&pen, STYLE_PLAIN, -NAME_COLUMNS, line->name);
	if (view->by_cgroup)
		pen_write_end(&pen, STYLE_PLAIN, line->name);
	else if (roomy)
		pen_write_end(&pen, STYLE_FAINT, text_or(line->process->cgroup, ""));
}

static void draw_heading(const struct view *view, struct pen pen)
{
	bool roomy = pen_room(&pen) >= ROOMY_COLUMNS;

	pen_field(&pen, view->order == BY_SHARE ? STYLE_BAR : STYLE_FAINT, SHARE_COLUMNS, "share");
	pen.x += (roomy ? 1 + BAR_COLUMNS : 0) + PID_COLUMNS - (view->by_cgroup ? 5 : 3);
	pen_write(&pen, view->order == BY_PID ? STYLE_BAR : STYLE_FAINT,
		  view->by_cgroup ? "procs" : "pid");
	pen.x++;
	pen_write(&pen, view->order == BY_NAME ? STYLE_BAR : STYLE_FAINT,
		  view->by_cgroup ? "cgroup" : "name");
	pen.x += NAME_COLUMNS - 4;
	if (roomy && !view->by_cgroup)
		pen_write(&pen, STYLE_FAINT, "cgroup");
}

static const char *why_empty(const struct view *view, const struct moment *moment)
{
	if (view->playback->task_problem)
		return view->playback->task_problem;
	if (moment->lost_processes)
		return "Not kept this far back.";
	if (moment->sample.attribution.event)
		return "None was sampled in this interval.";
	return view->playback->feed == FEED_LIVE ? "Not sampled yet." :
						   "Not recorded: record with -P.";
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

static void draw_panel_title(const struct view *view, struct area area, const char *range)
{
	const struct attribution *attribution = &view_moment(view)->sample.attribution;
	struct pen pen = pen_at(area, 0);

	pen_write(&pen, STYLE_STRONG,
		  view->by_cgroup ? "Cgroups, estimated" : "Processes, estimated");
	if (attribution->lost_samples > 0)
		pen_write_last(&pen, STYLE_NOTABLE,
			       formatted(" %" PRId64 " lost", attribution->lost_samples));
	if (attribution->throttles > 0)
		pen_write_last(&pen, STYLE_NOTABLE, " throttled");
	pen_write_last(&pen, STYLE_FAINT, range);
	if (attribution->event && text_columns(attribution->event) + 7 < pen_room(&pen))
		pen_write(&pen, STYLE_STRONG, formatted(" from %s", attribution->event));
	pen.end += pen.end == area.x + area.width;
	draw_title(pen, STYLE_STRONG, "");
}

int processes_wanted_rows(const struct view *view)
{
	const struct moment *moment = view_moment(view);
	struct line *lines = memory_zeroed(moment->sample.row_count, sizeof *lines);
	size_t count = view->show_processes ? make_lines(view, &moment->sample, lines) : 0;

	free(lines);
	if (count == 0 && view->playback->task_problem)
		return PROBLEM_ROWS;
	return 2 + (int)count;
}

void draw_processes(struct view *view, struct area area)
{
	const struct moment *moment = view_moment(view);
	struct line *lines = memory_zeroed(moment->sample.row_count, sizeof *lines);
	int count = (int)make_lines(view, &moment->sample, lines);
	int top = area.height > 3 ? 2 : 1;

	draw_panel_title(view, area, scroll_fit(&view->processes, count, area.height - top));
	if (count == 0)
		draw_paragraph(area, why_empty(view, moment));
	else if (top == 2)
		draw_heading(view, pen_at(area, 1));
	for (int line = top; line < area.height && view->processes.first + line - top < count;
	     line++)
		draw_line(view, pen_at(area, line), &lines[view->processes.first + line - top]);
	free(lines);
}
