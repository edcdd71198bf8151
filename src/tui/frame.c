#include "tui/frame.h"

#include "base/compare.h"
#include "base/text.h"
#include "tui/graph.h"
#include "tui/help.h"
#include "tui/overview.h"
#include "tui/probe_panels.h"
#include "tui/process_list.h"
#include "tui/sockets.h"
#include "tui/warnings.h"
#include "tui/zoom.h"

/* Uneven channels stay in view for so many samples, so that the layout does not flicker. */
enum { UNFOLDED_FOR_SAMPLES = 30 };

static struct contents contents_of(struct view *view, struct area whole)
{
	const struct moment *moment = view_moment(view);
	struct contents contents = { .socket_rows = 1,
				     .wants_channels = view->fold_is_chosen && !view->folded,
				     .list = view_shown_list(view),
				     .opened = view_opened(view) };
	struct name_list warnings = warning_lines(view, whole.width - 2);

	contents.warning_lines = (int)warnings.count;
	name_list_free(&warnings);
	if (!moment)
		return contents;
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

static bool were_channels_uneven(const struct view *view)
{
	for (size_t age = view->age; age < view->age + UNFOLDED_FOR_SAMPLES; age++)
		if (history_at(&view->history, age) &&
		    history_at(&view->history, age)->has_uneven_channels)
			return true;
	return false;
}

/* Even uneven channels stay folded if they would push a socket off the screen. */
static void choose_fold(struct view *view, struct area whole)
{
	struct contents contents;
	struct layout layout;

	if (view->fold_is_chosen)
		return;
	view->folded = view->zoom.column_us || !were_channels_uneven(view);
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

static void draw_panel(struct view *view, enum panel panel, const struct layout *layout,
		       struct contents contents)
{
	struct area area = layout->areas[panel];

	switch (panel) {
	case PANEL_QUESTION:
		draw_probe_question(area);
		break;
	case PANEL_TOTAL:
		draw_total(view, area);
		break;
	case PANEL_FIGURES:
		draw_figures(view, area);
		break;
	case PANEL_PERIOD:
		draw_period(view, area);
		break;
	case PANEL_GAUGES:
		draw_gauges(view, area);
		break;
	case PANEL_PROBE:
		if (contents.probe_only)
			draw_probe_table(view, area);
		else
			draw_probe_line(view, area);
		break;
	case PANEL_STATUS:
		draw_status(view, area);
		break;
	case PANEL_WARNINGS:
		draw_warnings(view, area);
		break;
	case PANEL_NOTES:
		draw_probe_notes(view, area);
		break;
	case PANEL_GRAPH:
		if (contents.opened && !view->zoom.column_us)
			draw_opened_graph(view, area);
		else if (contents.probe_only)
			draw_probe_graph(view, area, &probe_charts[0]);
		else
			draw_graph(view, area);
		break;
	case PANEL_SECOND_GRAPH:
		draw_probe_graph(view, area, &probe_charts[1]);
		break;
	case PANEL_SOCKETS:
		draw_sockets(view, area, contents, layout->socket_columns);
		break;
	case PANEL_OPENED:
		draw_opened(view, area);
		break;
	case PANEL_LIST:
		draw_list(view, area);
		break;
	default:
		break;
	}
}

static void draw_panels(struct view *view, const struct layout *layout, struct contents contents)
{
	zoom_fit(view, graph_columns(layout->areas[PANEL_STATUS]));
	view_update_list(view);
	for (enum panel panel = 0; panel < PANEL_COUNT; panel++)
		if (layout->areas[panel].height > 0)
			draw_panel(view, panel, layout, contents);
}

void draw_frame(struct view *view)
{
	struct area whole = screen_begin(), body = { 1, 1, whole.width - 2, whole.height - 2 };
	struct contents contents;
	struct layout layout;

	view->spot_count = 0;
	choose_fold(view, whole);
	contents = contents_of(view, whole);
	layout = layout_compute(whole.width, whole.height, contents);
	if (layout.fits) {
		draw_header(view, layout.areas[PANEL_HEADER]);
		draw_keys(view, layout.areas[PANEL_KEYS]);
		if (view->helping)
			draw_help(view, body);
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
