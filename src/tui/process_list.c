#include "tui/process_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/placement.h"
#include "model/ranking.h"
#include "tui/widgets.h"

enum {
	SHARE_COLUMNS = 5,
	RATE_COLUMNS = 8,
	BAR_COLUMNS = 10,
	PID_COLUMNS = 8,
	SOCKET_COLUMNS = 5,
	REMOTE_COLUMNS = 7,
	NAME_COLUMNS = 22,
	ROOMY_COLUMNS = 60,
	PROBLEM_ROWS = 6,
};

/* Copies of the rows to show, in order. The caller frees them. */
struct list {
	struct row *rows;
	int count;
	bool has_rates; /* or else a bar shows the share */
	bool has_pids;
	bool has_sockets;
	bool has_writes, has_remote;
	const struct row *socket; /* whose memory the figures are of, or NULL for all */
	bool has_unattributed;
	enum unit unit;
	const struct record *sample;
};

static int by_name(const void *a, const void *b)
{
	int order = strverscmp(row_title(a), row_title(b));

	return order ? order : row_compare_identity(a, b);
}

static int by_share(const void *a, const void *b)
{
	int order = ORDER(row_weight(b), row_weight(a));

	return order ? order : by_name(a, b);
}

static double rate_of(const struct row *row)
{
	return row->flow.rate[scopes[row->scope].is_sampled ? READ : TOTAL];
}

/* The socket that has the focus, unless the rows cannot tell what its memory served. */
static const struct row *chosen_socket(const struct view *view, const struct record *sample)
{
	int64_t number = row_socket(sample, view_focus(view, sample));

	if (view->list != SCOPE_PROCESS &&
	    (view->list != SCOPE_CGROUP || !record_has_remote_reads(sample)))
		return NULL;
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
		if (number != UNKNOWN && socket->number == number)
			return socket;
	return NULL;
}

static struct list make_list(const struct view *view)
{
	static int (*const orders[PROCESS_ORDERS])(
		const void *, const void *) = { by_share, by_name, row_compare_identity };
	const struct record *sample = &view_moment(view)->sample;
	bool is_sampled = scopes[view->list].is_sampled;
	struct list list = { memory_zeroed(sample->row_count, sizeof *list.rows),
			     .has_pids = view->list == SCOPE_PROCESS,
			     .has_rates = !is_sampled,
			     .has_writes = is_sampled && record_has_task_writes(sample),
			     .has_remote = is_sampled && record_has_remote_reads(sample),
			     .socket = chosen_socket(view, sample),
			     .unit = view_unit(view),
			     .sample = sample };

	FOR_EACH_ROW(row, sample, view->list) {
		list.rows[list.count] =
			list.socket ? placement_part(sample, list.socket, row) : *row;
		list.count += !list.socket || row_weight(&list.rows[list.count]) > 0;
		list.has_rates |= !isnan(rate_of(row));
		list.has_sockets |= list.has_pids && row->user.socket.choice != UNKNOWN;
	}
	list.has_sockets &= record_count(sample, sample->rows, SCOPE_SOCKET) > 1;
	list.has_unattributed = !list.socket && is_sampled && list.count > 0 &&
				sample->attribution.unattributed_bytes != UNKNOWN;
	memory_sort(list.rows, (size_t)list.count, sizeof *list.rows, orders[view->order]);
	return list;
}

static void draw_rate(struct pen *pen, const struct list *list, enum style style, double rate)
{
	pen_field(pen, style, RATE_COLUMNS, format_figure(rate / unit_bytes(list->unit)));
}

static int64_t count_processes(const struct record *sample, const struct row *cgroup)
{
	bool is_whole = cgroup->user.cgroup && cgroup_owner(cgroup->user.cgroup).takes_in_all;
	int64_t count = 0;

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		count += is_whole ? cgroup_is_within(process->user.cgroup, cgroup->user.cgroup) :
				    text_equals(process->user.cgroup, cgroup->user.cgroup);
	return cgroup->user.cgroup && count > 0 ? count : UNKNOWN;
}

static void draw_line(struct pen pen, const struct list *list, const struct row *row)
{
	bool roomy = pen_room(&pen) >= ROOMY_COLUMNS;
	struct flow share = unknown_flow;
	const char *cgroup;

	share.rate[TOTAL] = row->user.share;
	pen_field(
		&pen, STYLE_STRONG, SHARE_COLUMNS,
		format_percent(row->scope == SCOPE_GROUP ? row_local_share(row) : row->user.share));
	if (list->has_rates) {
		draw_rate(&pen, list, STYLE_STRONG, rate_of(row));
	} else if (roomy) {
		pen.x++;
		draw_bar(&pen, BAR_COLUMNS, &share, 1);
	}
	if (list->has_writes)
		draw_rate(&pen, list, STYLE_STRONG,
			  record_rate_of(list->sample, row->flow.bytes[WRITE]));
	if (list->has_remote && roomy)
		pen_field(&pen, STYLE_PLAIN, REMOTE_COLUMNS, format_percent(row_remote_share(row)));
	if (row->scope != SCOPE_GROUP)
		pen_field(&pen, STYLE_PLAIN, PID_COLUMNS,
			  format_count(list->has_pids ? row->number :
							count_processes(list->sample, row)));
	if (list->has_sockets && roomy)
		pen_field(&pen, STYLE_PLAIN, SOCKET_COLUMNS, format_count(row->user.socket.choice));
	pen.x++;
	if (row->scope == SCOPE_GROUP && row->flow.quality != QUALITY_EXACT)
		pen_write_last(&pen, STYLE_NOTABLE,
			       formatted(" %s", quality_names[row->flow.quality]));
	cgroup = row->user.cgroup ? cgroup_label(list->sample, row->user.cgroup) : NULL;
	if (!cgroup || !roomy || (!list->has_pids && text_equals(cgroup, row_title(row)))) {
		pen_write(&pen, STYLE_PLAIN, row_title(row));
		return;
	}
	pen_field(&pen, STYLE_PLAIN, -NAME_COLUMNS, row_title(row));
	pen.x++;
	pen_write_end(&pen, STYLE_FAINT, cgroup);
}

static void draw_unattributed(struct pen pen, const struct list *list)
{
	pen.x += SHARE_COLUMNS;
	draw_rate(&pen, list, STYLE_PLAIN,
		  record_rate_of(list->sample, record_unexplained_bytes(list->sample)));
	pen_write(&pen, STYLE_FAINT,
		  list->has_writes ? " unattributed: DMA, other tasks" :
				     " unattributed: writes, DMA, other tasks");
}

static void draw_heading(const struct view *view, struct pen pen, const struct list *list)
{
	bool roomy = pen_room(&pen) >= ROOMY_COLUMNS, of_groups = view->list == SCOPE_GROUP;
	const char *name = list->has_pids ? "command" : "name";

	pen_field(&pen, view->order == BY_SHARE && !of_groups ? STYLE_BAR : STYLE_FAINT,
		  SHARE_COLUMNS, of_groups ? "local" : "share");
	if (list->has_rates)
		pen_field(&pen, STYLE_FAINT, RATE_COLUMNS,
			  list->has_writes ? "read" : formatted("%s/s", unit_names[list->unit]));
	else if (roomy)
		pen.x += 1 + BAR_COLUMNS;
	if (list->has_writes)
		pen_field(&pen, STYLE_FAINT, RATE_COLUMNS, "write");
	if (list->has_remote && roomy)
		pen_field(&pen, STYLE_FAINT, REMOTE_COLUMNS, "remote");
	if (list->has_pids) {
		pen.x += PID_COLUMNS - (int)strlen("pid");
		pen_write(&pen, view->order == BY_PID ? STYLE_BAR : STYLE_FAINT, "pid");
	} else if (!of_groups) {
		pen_field(&pen, STYLE_FAINT, PID_COLUMNS, "procs");
	}
	if (list->has_sockets && roomy)
		pen_field(&pen, STYLE_FAINT, SOCKET_COLUMNS, "sock");
	pen.x++;
	pen_write(&pen, view->order == BY_NAME ? STYLE_BAR : STYLE_FAINT, name);
	pen.x += NAME_COLUMNS + 1 - (int)strlen(name);
	if (roomy && !of_groups)
		pen_write(&pen, STYLE_FAINT, "cgroup");
}

static const char *why_empty(const struct view *view, const struct moment *moment)
{
	if (moment->lost_processes)
		return "Not kept this far back.";
	if (view->list == SCOPE_GROUP)
		return "resctrl has no groups. --pid and --cgroup make some.";
	if (view->playback->task_problem)
		return view->playback->task_problem;
	if (moment->sample.attribution.event)
		return view->focus ? "None was sampled there in this interval." :
				     "None was sampled in this interval.";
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

static void draw_panel_title(const struct view *view, struct area area, const struct list *list,
			     const char *range)
{
	const struct attribution *attribution = &view_moment(view)->sample.attribution;
	struct pen pen = pen_at(area, 0);
	bool is_sampled = scopes[view->list].is_sampled;

	pen_write(&pen, STYLE_STRONG,
		  !is_sampled ?
			  "Groups, measured by resctrl" :
			  formatted("%s%s, %s", list->has_pids ? "Processes" : "Cgroups",
				    list->socket ? formatted(" using %s", row_label(list->socket)) :
						   "",
				    list->has_writes ?
					    formatted("estimated %s/s", unit_names[list->unit]) :
				    list->has_rates ? "estimated reads" :
						      "estimated"));
	if (is_sampled && attribution->lost_samples > 0)
		pen_write_last(&pen, STYLE_NOTABLE,
			       formatted(" %" PRId64 " lost", attribution->lost_samples));
	if (is_sampled && attribution->throttles > 0)
		pen_write_last(&pen, STYLE_NOTABLE, " throttled");
	pen_write_last(&pen, STYLE_FAINT, range);
	if (!list->has_rates && attribution->event &&
	    text_columns(attribution->event) + 7 < pen_room(&pen))
		pen_write(&pen, STYLE_STRONG, formatted(" from %s", attribution->event));
	pen.end += pen.end == area.x + area.width;
	draw_title(pen, STYLE_STRONG, "");
}

int processes_wanted_rows(const struct view *view)
{
	struct list list = make_list(view);

	free(list.rows);
	if (list.count == 0 && view->playback->task_problem)
		return PROBLEM_ROWS;
	return 2 + list.count + list.has_unattributed;
}

void draw_processes(struct view *view, struct area area)
{
	struct list list = make_list(view);
	int top = area.height > MIN(3, 1 + list.count) ? 2 : 1;
	bool has_foot = list.has_unattributed && area.height - top > MIN(list.count, 2);
	int page = area.height - top - has_foot, line = 0;

	draw_panel_title(view, area, &list, scroll_fit(&view->processes, list.count, page));
	if (list.count == 0)
		draw_paragraph(area, why_empty(view, view_moment(view)));
	else if (top == 2)
		draw_heading(view, pen_at(area, 1), &list);
	for (; line < page && view->processes.first + line < list.count; line++)
		draw_line(pen_at(area, top + line), &list,
			  &list.rows[view->processes.first + line]);
	if (has_foot)
		draw_unattributed(pen_at(area, top + line), &list);
	free(list.rows);
}
