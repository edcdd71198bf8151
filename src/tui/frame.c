#include "tui/frame.h"

#include <sys/param.h>

#include "base/text.h"
#include "tui/graph.h"
#include "tui/help.h"
#include "tui/overview.h"
#include "tui/probe_panels.h"
#include "tui/process_list.h"
#include "tui/sockets.h"
#include "tui/warnings.h"
#include "tui/zoom.h"

static struct contents contents_of(const struct view *view, struct area whole)
{
	const struct moment *moment = view_moment(view);
	struct contents contents = { .socket_rows = 1, .processes = view->show_processes };
	struct name_list warnings = warning_lines(view, whole.width - 2);

	contents.warning_lines = (int)warnings.count;
	name_list_free(&warnings);
	if (!moment)
		return contents;
	contents.process_rows = processes_wanted_rows(view);
	contents.gauges = has_gauges(&moment->sample);
	contents.probe = !isnan(moment->sample.rows[MACHINE].gauges[GAUGE_PROBE_LATENCY]);
	contents.probe_only = record_is_probe_only(&moment->sample);
	FOR_EACH_ROW(socket, &moment->sample, SCOPE_SOCKET) {
		contents.sockets++;
		contents.socket_rows =
			MAX(contents.socket_rows,
			    socket_block_rows(&moment->sample, socket, view->folded));
	}
	return contents;
}

/* Seeing every socket matters more than seeing the channels of the first few. */
static void choose_fold(struct view *view, struct area whole)
{
	struct contents contents;
	struct layout layout;

	if (view->fold_is_chosen || view_is_probe_only(view))
		return;
	/* An estimate's one channel only repeats its socket, and a zoom wants the room. */
	view->folded = view_moment(view) &&
		       (record_is_estimate(&view_moment(view)->sample) || view->zoom.column_us);
	if (view->folded)
		return;
	contents = contents_of(view, whole);
	layout = layout_compute(whole.width, whole.height, contents);
	view->folded = contents.sockets > layout.socket_columns &&
		       layout_socket_rows(contents, layout.socket_columns) >=
			       layout.areas[PANEL_SOCKETS].height;
}

static void draw_centred(struct area area, int row, const char *text)
{
	struct pen pen = pen_at(area, row);

	pen.x += MAX((area.width - text_columns(text)) / 2, 0);
	if (row < area.height)
		pen_write(&pen, STYLE_PLAIN, text);
}

static void draw_probe_screen(struct view *view, const struct area *areas)
{
	zoom_fit(view, graph_columns(areas[PANEL_STATUS]));
	if (areas[PANEL_QUESTION].height)
		draw_probe_question(areas[PANEL_QUESTION]);
	draw_status(view, areas[PANEL_STATUS]);
	draw_probe_table(view, areas[PANEL_PROBE]);
	if (areas[PANEL_GRAPH].height)
		draw_probe_graph(view, areas[PANEL_GRAPH], &probe_charts[0]);
	if (areas[PANEL_SECOND_GRAPH].height)
		draw_probe_graph(view, areas[PANEL_SECOND_GRAPH], &probe_charts[1]);
	if (areas[PANEL_PROCESSES].height)
		draw_processes(view, areas[PANEL_PROCESSES]);
	if (areas[PANEL_NOTES].height)
		draw_probe_notes(view, areas[PANEL_NOTES]);
	draw_warnings(view, areas[PANEL_WARNINGS]);
}

static void draw_panels(struct view *view, const struct layout *layout, struct contents contents)
{
	const struct area *areas = layout->areas;

	zoom_fit(view, graph_columns(areas[PANEL_TOTAL]));
	draw_total(view, areas[PANEL_TOTAL]);
	draw_figures(view, areas[PANEL_FIGURES]);
	draw_status(view, areas[PANEL_STATUS]);
	draw_warnings(view, areas[PANEL_WARNINGS]);
	if (areas[PANEL_GAUGES].height)
		draw_gauges(view, areas[PANEL_GAUGES]);
	if (areas[PANEL_PROBE].height)
		draw_probe_line(view, areas[PANEL_PROBE]);
	if (areas[PANEL_GRAPH].height)
		draw_graph(view, areas[PANEL_GRAPH]);
	if (areas[PANEL_SOCKETS].height)
		draw_sockets(view, areas[PANEL_SOCKETS], contents, layout->socket_columns);
	if (areas[PANEL_PROCESSES].height)
		draw_processes(view, areas[PANEL_PROCESSES]);
}

void draw_frame(struct view *view)
{
	struct area whole = screen_begin(), body = { 1, 1, whole.width - 2, whole.height - 2 };
	struct contents contents;
	struct layout layout;

	choose_fold(view, whole);
	contents = contents_of(view, whole);
	layout = layout_compute(whole.width, whole.height, contents);
	if (layout.fits) {
		draw_header(view, layout.areas[PANEL_HEADER]);
		draw_keys(view, layout.areas[PANEL_KEYS]);
		if (view->helping)
			draw_help(view, body);
		else if (contents.probe_only)
			draw_probe_screen(view, layout.areas);
		else if (view_moment(view))
			draw_panels(view, &layout, contents);
		else
			draw_centred(body, body.height / 2,
				     view->playback->ended ? "No samples; -b shows a summary" :
							     "Waiting for the first sample");
	} else {
		draw_centred(whole, 0, formatted("%dx%d is too small", whole.width, whole.height));
		draw_centred(whole, 1, formatted("imctop needs %dx%d", LEAST_COLUMNS, LEAST_ROWS));
	}
	screen_show();
}
