#include "tui/panels.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/contention.h"
#include "model/limit.h"
#include "model/ranking.h"
#include "tui/zoom.h"

/* The axes of a graph. */

enum { AXIS_COLUMNS = 7 };

/* What one slot shows: a sample, or all those of a stretch of time. */
struct graph_column {
	struct flow flow;
	double max;   /* NAN if it should set no scale */
	bool is_near; /* the limit; or on the probe's graphs, it had contention */
	bool has_gap; /* a part of its time was not counted */
	const char *mark;
};

/* A graph has a slot for each sample or stretch of time. Slots are counted from the right. */
struct graph {
	struct area area;
	size_t newest;	   /* the age of the sample at the right edge, unless zoomed out */
	int count;	   /* the number of slots */
	int step;	   /* the width of a slot, in columns */
	int cursor;	   /* the slot of the cursor */
	double top;	   /* the value at the top, in bytes per second or in seconds */
	double bottom;	   /* the value at the foot, which is 0 except for the probe */
	double unit;	   /* what 1 on the axis stands for */
	const char *strip; /* the label of a row below the time axis that marks episodes, or NULL */
	struct graph_column *columns; /* one for each slot */
};

/* From 0 at the foot to 1 at the top. */
static double height_of(const struct graph *graph, double value)
{
	return fmin(fmax((value - graph->bottom) / (graph->top - graph->bottom), 0), 1);
}

static inline struct pen pen_for(const struct graph *graph, int slot, int row)
{
	struct pen pen = pen_at(graph->area, row);

	pen.x = pen.end - (slot + 1) * graph->step;
	return pen;
}

/* Returns NULL if the history has no sample for that slot. */
static inline const struct snapshot *snapshot_at(const struct view *view, const struct graph *graph,
						 int slot)
{
	return history_at(&view->history, graph->newest + (size_t)slot);
}

enum { TICK_EVERY_COLUMNS = 13 };

static const char *axis_label(double value)
{
	const char *label = formatted(value >= 1000 && value < 1e6 ? "%.0f" : "%.4g", value);

	return text_columns(label) < AXIS_COLUMNS ? label : format_figure(value);
}

/* The top row is labelled with the top, and others with a round rate that falls within them. */
static void draw_value_axis(const struct graph *graph)
{
	const struct glyphs *glyphs = screen_glyphs();
	int rows = graph->area.height;
	double unit = graph->unit, row_rate = (graph->top - graph->bottom) / rows;
	double step = round_step(fmax(rows / 5.0, 2.5) * row_rate / unit) * unit;

	for (int row = 0; row <= rows; row++) {
		struct pen pen = { graph->area.x - AXIS_COLUMNS, graph->area.y + row,
				   graph->area.x };
		double upper = graph->bottom + row_rate * (rows - row);
		double rate = row == 0 || row == rows ? upper : floor(upper / step + 1e-9) * step;
		bool labelled = row == 0 || row == rows ||
				(row > 1 && rate > upper - row_rate * (1 - 1e-9));

		pen_field(&pen, STYLE_FAINT, AXIS_COLUMNS - 1,
			  labelled ? axis_label(rate / unit) : "");
		pen_write(&pen, STYLE_FAINT,
			  row == rows ? glyphs->corner :
			  labelled    ? glyphs->tick :
					glyphs->axis);
	}
}

/* The time that a slot stands for; NO_SPAN if it has no sample. */
static struct span span_at(const struct view *view, const struct graph *graph, int slot)
{
	const struct snapshot *snapshot = snapshot_at(view, graph, slot);
	int64_t end_us = view->zoom.right_us - slot * view->zoom.column_us;

	if (view->zoom.column_us)
		return (struct span){ end_us - view->zoom.column_us, end_us };
	return snapshot ? (struct span){ record_start_us(&snapshot->sample),
					 snapshot->sample.time_us } :
			  NO_SPAN;
}

/* The median of the latest three, so that neither a gap nor a last short sample sets it. */
static int64_t usual_length_us(const struct view *view, const struct graph *graph)
{
	double lengths[3];

	for (int slot = 0; slot < 3; slot++) {
		struct span span = span_at(view, graph, snapshot_at(view, graph, slot) ? slot : 0);

		lengths[slot] = fmax((double)span.last_us - (double)span.first_us, 1);
	}
	return (int64_t)median_of(lengths, 3);
}

/* A round time of day labels the slot in which it falls. */
static void draw_time_axis(const struct view *view, const struct graph *graph)
{
	int64_t step_us =
		round_length(usual_length_us(view, graph) * TICK_EVERY_COLUMNS / graph->step, 1);
	struct pen pen = pen_at(graph->area, graph->area.height);
	int free_from = graph->area.x, cursor_x = pen_for(graph, graph->cursor, 0).x;

	pen_repeat(&pen, STYLE_FAINT, screen_glyphs()->rule, pen_room(&pen));
	for (int slot = graph->count; slot-- > 0;) {
		struct span span = span_at(view, graph, slot);
		int64_t us = span.first_us >= 0 && span.first_us < span.last_us ?
				     next_tick(span.first_us, step_us) :
				     INT64_MAX;
		const char *label = us < span.last_us ?
					    formatted("%s %s ", screen_glyphs()->time_tick,
						      format_tick(us, step_us)) :
					    NULL;

		pen = pen_for(graph, slot, graph->area.height);
		if (label && pen.x >= free_from && text_columns(label) <= pen_room(&pen) + 1 &&
		    (cursor_x < pen.x + 2 || cursor_x >= pen.x + text_columns(label) - 1)) {
			pen_write(&pen, STYLE_FAINT, label);
			free_from = pen.x - 1;
		}
	}
}

enum { EIGHTHS = 8, WIDE_SAMPLES_FROM = 130, LONGEST_MARK = 24 };

/* Against a peak that is far off, the traffic would be a flat line. */
#define PEAK_WORTH_SHOWING 0.25

/* Against a far larger total, a process's history would be a flat line, so the total is cut off. */
#define MOST_TOTAL_OVER_OWN 4

/* `chart` is NULL for the traffic. */
static struct graph_column column_of_sample(const struct view *view,
					    const struct snapshot *snapshot,
					    const struct probe_chart *chart)
{
	const struct row *row = snapshot ? view_focus(view, &snapshot->sample) : NULL;
	struct graph_column column = { unknown_flow, .max = NAN };

	if (!row)
		return column;
	column.mark = snapshot->sample.mark;
	if (chart) {
		column.flow.rate[TOTAL] = row->gauges[chart->gauge];
		column.max = probe_chart_highest(chart, row);
		column.is_near = row_shows_contention(&snapshot->sample, row);
	} else {
		column.flow = row->flow;
		if (!snapshot->running.last_was_brief)
			column.max = fmax(row->flow.rate[TOTAL], row->max_rate);
		column.is_near = row_was_near(&snapshot->sample, row);
	}
	return column;
}

static struct graph_column column_of_time(const struct view *view, struct span span,
					  const struct probe_chart *chart)
{
	const struct timeline *timeline = view_timeline(view);
	const struct track *track = timeline_track(timeline, &view_snapshot(view)->sample,
						   view_focus(view, &view_snapshot(view)->sample),
						   chart ? chart->kind : TRACK_TRAFFIC);
	struct slice sum = timeline_sum(timeline, track, span);
	struct graph_column column = { slice_flow(&sum),
				       sum.busiest.middle_us ? sum.busiest.value : NAN,
				       sum.fullest.middle_us,
				       .has_gap = sum.seconds > 0 && view->playback->unread == 0 &&
						  slice_has_gap(&sum, timeline, span) };

	if (chart && !chart->shows_highest)
		column.max = column.flow.rate[TOTAL];
	for (size_t i = 0; i < timeline->mark_count; i++)
		if (timeline->marks[i].time_us >= span.first_us &&
		    timeline->marks[i].time_us < span.last_us)
			column.mark = timeline->marks[i].name;
	return column;
}

/* So many cells of a slot, upwards from `row`, which is counted from the foot of the graph. */
static struct area cells_of(const struct graph *graph, int slot, int row, int rows)
{
	struct pen top = pen_for(graph, slot, graph->area.height - row - rows);

	return (struct area){ top.x, top.y, graph->step, rows };
}

/* Draws cells that look alike. `reads` and `total` are heights in eighths, from a cell's foot. */
static void draw_cells(struct area cells, int reads, int total, enum style lower)
{
	static const char *const blocks[EIGHTHS + 1] = {
		" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"
	};
	const struct glyphs *glyphs = screen_glyphs();
	bool mostly_reads;

	total = MIN(total, EIGHTHS);
	reads = MAX(MIN(reads, total), 0);
	mostly_reads = 2 * reads >= total;
	if (!glyphs->has_eighths)
		screen_fill(cells, mostly_reads ? lower : STYLE_WRITE,
			    total < EIGHTHS / 2 ? "_" :
			    mostly_reads	? glyphs->read :
						  glyphs->write);
	else if (total == EIGHTHS && reads > 0 && reads < EIGHTHS)
		screen_fill(cells, STYLE_READ_UNDER_WRITE, blocks[reads]);
	else
		screen_fill(cells, mostly_reads ? lower : STYLE_WRITE, blocks[total]);
}

/*
 * Only a full cell in colour can show both kinds. Otherwise the top cell goes to the writes, so
 * that a low graph makes them look too large and not absent. Returns the height of the reads.
 */
static int make_room_for_writes(int reads, int total)
{
	int top_cell = (total - 1) / EIGHTHS * EIGHTHS;

	if (screen_glyphs()->has_eighths)
		return MIN(reads,
			   total % EIGHTHS == 0 || top_cell == 0 ? total - (total > 1) : top_cell);
	/* A sliver on top has no kind. */
	if (total - top_cell < EIGHTHS / 2)
		top_cell -= EIGHTHS;
	return top_cell > 0 ? MIN(reads, top_cell) : reads;
}

static void draw_flow(const struct graph *graph, int slot, const struct flow *flow)
{
	int height = graph->area.height * EIGHTHS, total, reads;

	if (isnan(flow->rate[TOTAL]))
		return;
	/* Even zero gets a sliver, so that only missing data leaves a gap. */
	total = (int)fmax(round(height_of(graph, flow->rate[TOTAL]) * height), 1);
	/* Without colour, it takes half of a second cell to show a second kind. */
	if (total > EIGHTHS && has_notable_writes(flow) && !screen_glyphs()->has_eighths)
		total = MAX(total, EIGHTHS + EIGHTHS / 2);
	reads = total;
	if (flow->rate[TOTAL] > 0 && !isnan(flow->rate[READ]))
		reads = (int)round(fmin(flow->rate[READ] / flow->rate[TOTAL], 1) * total);
	if (has_notable_writes(flow))
		reads = make_room_for_writes(reads, total);
	for (int row = 0, rows; row * EIGHTHS < total; row += rows) {
		/* The whole cells of the reads look alike, and so do those of the writes. */
		rows = MAX((row * EIGHTHS < reads ? reads : total) / EIGHTHS - row, 1);
		draw_cells(cells_of(graph, slot, row, rows), reads - row * EIGHTHS,
			   total - row * EIGHTHS,
			   isnan(flow->rate[READ]) ? STYLE_PLAIN : STYLE_READ);
	}
}

static int rows_for(const struct graph *graph, double rate)
{
	return (int)ceil(height_of(graph, rate) * graph->area.height - 1e-9);
}

/* The mean is drawn over the maximum, which must stand clear of it to be worth a cell. */
static void draw_column(const struct graph *graph, int slot)
{
	const struct graph_column *column = &graph->columns[slot];
	double cell = (graph->top - graph->bottom) / graph->area.height;

	if (column->has_gap)
		screen_fill(cells_of(graph, slot, 0, graph->area.height), STYLE_FAINT,
			    screen_glyphs()->gap);
	if (column->max > column->flow.rate[TOTAL] + cell / 2 ||
	    (column->max > 0 && isnan(column->flow.rate[TOTAL])))
		screen_fill(cells_of(graph, slot, 0, rows_for(graph, column->max)),
			    column->is_near ? STYLE_URGENT : STYLE_PLAIN, screen_glyphs()->maximum);
	draw_flow(graph, slot, &column->flow);
	if (graph->strip && column->is_near)
		screen_fill(cells_of(graph, slot, -2, 1), STYLE_URGENT, "!");
}

/* A line at this value. The bars are drawn over it, so it has a label on the axis too. */
static void draw_level(const struct graph *graph, double value, enum style style, const char *label)
{
	int row = graph->area.height - MAX(rows_for(graph, value), 1);
	struct pen pen = pen_at(graph->area, row), margin = { pen.x - AXIS_COLUMNS, pen.y, pen.x };

	if (!(value <= graph->top))
		return;
	pen_repeat(&pen, style, screen_glyphs()->track, pen_room(&pen));
	/* The top row has the scale, which matters more. */
	if (row > 0)
		pen_field(&margin, style, AXIS_COLUMNS - 1, label);
}

/* A name is written only over empty cells, so that it hides no spike. */
static void draw_mark(const struct graph *graph, int slot)
{
	const struct graph_column *columns = graph->columns;
	struct pen pen = pen_for(graph, slot, 0), foot = pen_for(graph, slot, graph->area.height);
	int room = 0;

	while (room <= slot && room < LONGEST_MARK && (room == 0 || !columns[slot - room].mark) &&
	       rows_for(graph, columns[slot - room].max) < graph->area.height)
		room++;
	pen.end = pen.x + room * graph->step;
	if (room > 0)
		pen_write(&pen, STYLE_NOTABLE,
			  formatted("%s%s", screen_glyphs()->mark, columns[slot].mark));
	else
		pen_write(&foot, STYLE_NOTABLE, screen_glyphs()->mark);
}

/* `note` follows the subject, unless the zoom has more to say. */
static void draw_graph_title(const struct view *view, struct pen pen, const char *subject,
			     const char *note, bool shows_highest)
{
	const char *title = formatted("%s%s", subject, note);

	if (view->zoom.column_us) {
		title = formatted(
			"%s: mean%s in each %s", subject,
			shows_highest ? formatted(" and %s highest", screen_glyphs()->maximum) : "",
			format_duration((double)view->zoom.column_us / 1e6));
		if (view->playback->unread > 0)
			pen_write_last(
				&pen, STYLE_NOTABLE,
				formatted(" %.0f%% read", 100 * (1 - view->playback->unread)));
	}
	pen.end++;
	draw_title(pen, STYLE_STRONG, title);
}

int graph_columns(struct area area)
{
	return MAX(area.width - AXIS_COLUMNS, 1);
}

static struct graph lay_out_graph(const struct view *view, struct area area,
				  const struct probe_chart *chart, const char *strip)
{
	const struct zoom *zoom = &view->zoom;
	struct graph graph = {
		.area = { area.x + AXIS_COLUMNS, area.y + 1, graph_columns(area), area.height - 2 },
		.step = area.width >= WIDE_SAMPLES_FROM && !zoom->column_us ? 2 : 1,
		.strip = area.height > LEAST_GRAPH_ROWS ? strip : NULL,
	};

	graph.area.height -= graph.strip != NULL;
	graph.count = graph.area.width / graph.step;
	graph.newest = view->age >= (size_t)graph.count ? view->age - (size_t)graph.count + 1 : 0;
	graph.cursor =
		zoom->column_us ?
			(int)((zoom->right_us - zoom_cursor(view).last_us) / zoom->column_us) :
			(int)(view->age - graph.newest);
	graph.columns = memory_zeroed((size_t)graph.count, sizeof *graph.columns);
	for (int slot = 0; slot < graph.count; slot++)
		graph.columns[slot] =
			zoom->column_us ?
				column_of_time(view, span_at(view, &graph, slot), chart) :
				column_of_sample(view, snapshot_at(view, &graph, slot), chart);
	return graph;
}

/* Draws all but the title, with a line at `level` unless that is NAN. Frees the columns. */
static void draw_plot(struct view *view, const struct graph *graph, double level, enum style style,
		      const char *label)
{
	bool has_cursor = (view->paused || view->zoom.column_us) && graph->cursor >= 0 &&
			  graph->cursor < graph->count;
	struct pen cursor = pen_for(graph, graph->cursor, graph->area.height);
	struct pen margin = { graph->area.x - AXIS_COLUMNS, graph->area.y + graph->area.height + 1,
			      graph->area.x };

	view_add_spot(view, (struct spot){ SPOT_GRAPH,
					   { graph->area.x, graph->area.y, graph->area.width,
					     graph->area.height + 1 },
					   (int)graph->newest,
					   graph->step });
	if (graph->strip)
		pen_field(&margin, STYLE_FAINT, AXIS_COLUMNS - 1, graph->strip);
	draw_value_axis(graph);
	draw_level(graph, level, style, label);
	draw_time_axis(view, graph);
	if (has_cursor)
		screen_fill((struct area){ cursor.x, graph->area.y, 1, graph->area.height },
			    STYLE_STRONG, screen_glyphs()->axis);
	for (int slot = 0; slot < graph->count; slot++)
		draw_column(graph, slot);
	for (int slot = 0; slot < graph->count; slot++)
		if (graph->columns[slot].mark)
			draw_mark(graph, slot);
	if (has_cursor)
		pen_write(&cursor, STYLE_STRONG, screen_glyphs()->cursor);
	free(graph->columns);
}

/* As in "History of socket 1", or only the subject if no socket is picked. */
static const char *name_with_focus(const char *subject, const char *word, const struct row *focus)
{
	return focus->scope == SCOPE_MACHINE ?
		       subject :
		       formatted("%s %s %s", subject, word, row_label(focus));
}

static void draw_traffic_graph(struct view *view, struct area area)
{
	const struct row *focus = view_focus(view, &view_snapshot(view)->sample);
	double peak = focus->limit.peak, limit = peak * limit_near_from(focus), highest = 0;
	struct graph graph = lay_out_graph(view, area, NULL, isnan(limit) ? NULL : "near");
	bool shows_peak;

	for (int slot = 0; slot < graph.count; slot++)
		highest = fmax(highest, graph.columns[slot].max);
	shows_peak = peak > 0 && highest <= peak && highest >= PEAK_WORTH_SHOWING * peak;
	graph.unit = unit_bytes(view_unit(view));
	graph.top = shows_peak ? peak : round_scale(highest, graph.unit);
	draw_graph_title(view, pen_at(area, 0),
			 formatted("%s, %s/s",
				   name_with_focus(view->zoom.is_whole ? "Whole run" : "History",
						   "of", focus),
				   unit_names[view_unit(view)]),
			 limit <= graph.top ? formatted(" (%sthe limit is dotted)",
							shows_peak ? "the top is the peak, " : "") :
					      "",
			 true);
	draw_plot(view, &graph, limit, STYLE_URGENT, "limit");
}

/* A row that a sample lacks moved nothing, unless it was left out or its samples were lost. */
static bool is_complete(const struct snapshot *snapshot, enum scope scope)
{
	FOR_EACH_ROW(row, &snapshot->sample, scope)
		if (row_is_others(row))
			return false;
	return scopes[scope].is_sampled && record_lists(&snapshot->sample, scope) &&
	       !snapshot->lost_processes && snapshot->sample.attribution.lost_samples <= 0;
}

/* `by_share` gives the row's share of the sampled events in place of its traffic. */
static struct flow flow_of_opened(const struct snapshot *snapshot, const struct row *opened,
				  bool by_share)
{
	const struct row *row = record_find_same(&snapshot->sample, opened);
	struct flow flow = unknown_flow;

	if (!row) {
		bool was_counted =
			by_share || !isnan(snapshot->sample.rows[MACHINE].flow.rate[TOTAL]);

		flow.rate[READ] = flow.rate[TOTAL] =
			was_counted && is_complete(snapshot, opened->scope) ? 0 : NAN;
	} else if (by_share) {
		flow.rate[READ] = flow.rate[TOTAL] = row->user.share;
	} else if (scopes[row->scope].is_sampled) {
		flow.rate[READ] = row->flow.rate[READ];
		flow.rate[WRITE] = record_rate_of(&snapshot->sample, row->flow.bytes[WRITE]);
		flow.rate[TOTAL] = figure_add(flow.rate[READ], flow.rate[WRITE]);
	} else {
		flow = row->flow;
	}
	return flow;
}

/* The history of the process or cgroup that is open, against the total. It cannot be zoomed. */
static void draw_opened_graph(struct view *view, struct area area)
{
	const struct list *list = view_opened(view);
	bool is_sampled = scopes[list->scope].is_sampled;
	bool by_share = is_sampled && !(list->columns & COLUMN_BIT(COLUMN_READ));
	const char *what = !is_sampled				    ? "traffic" :
			   list->columns & COLUMN_BIT(COLUMN_WRITE) ? "estimated traffic" :
								      "estimated reads";
	struct graph graph = lay_out_graph(view, area, NULL, NULL);
	double own = 0, total = 0;

	for (int slot = 0; slot < graph.count && snapshot_at(view, &graph, slot); slot++) {
		const struct snapshot *snapshot = snapshot_at(view, &graph, slot);
		struct graph_column *column = &graph.columns[slot];

		column->flow = flow_of_opened(snapshot, list_cursor_row(list), by_share);
		column->max = by_share ? NAN : snapshot->sample.rows[MACHINE].flow.rate[TOTAL];
		column->is_near = false;
		own = fmax(own, column->flow.rate[TOTAL]);
		total = fmax(total, column->max);
	}
	graph.unit = by_share ? 0.01 : unit_bytes(view_unit(view));
	graph.top =
		by_share ? 1 :
			   round_scale(own > 0 ? fmin(fmax(total, own), MOST_TOTAL_OVER_OWN * own) :
						 total,
				       graph.unit);
	draw_graph_title(view, pen_at(area, 0),
			 by_share ? formatted("Its estimated share of %s, %%",
					      text_or(view_snapshot(view)->sample.attribution.event,
						      "the events")) :
				    formatted("Its %s in %s/s; %s is the machine's total%s", what,
					      unit_names[view_unit(view)], screen_glyphs()->maximum,
					      total > graph.top ? " (clipped)" : ""),
			 "", false);
	draw_plot(view, &graph, NAN, STYLE_PLAIN, "");
}

static void draw_probe_graph(struct view *view, struct area area, const struct probe_chart *chart)
{
	const struct row *focus = view_focus(view, &view_snapshot(view)->sample);
	struct chart_range range = { NAN, NAN };
	struct graph graph =
		lay_out_graph(view, area, chart, chart == probe_charts ? "slow" : NULL);
	const char *unit_name;

	for (int slot = 0; slot < graph.count; slot++) {
		range.bottom = fmin(range.bottom, graph.columns[slot].flow.rate[TOTAL]);
		range.top = fmax(range.top, graph.columns[slot].max);
	}
	graph.unit = probe_chart_unit(chart, view_unit(view), &unit_name);
	range = probe_chart_range(range.bottom, range.top, focus->gauges[chart->quiet], graph.unit);
	graph.bottom = range.bottom;
	graph.top = range.top;
	draw_graph_title(view, pen_at(area, 0),
			 formatted("%s, %s", name_with_focus(chart->title, "on", focus), unit_name),
			 formatted(" (%s is better)", chart->better), chart->shows_highest);
	draw_plot(view, &graph, focus->gauges[chart->quiet], STYLE_CALM, "quiet");
}

void draw_graph(struct view *view, struct area area)
{
	if (view_opened(view) && !view->zoom.column_us)
		draw_opened_graph(view, area);
	else if (view_is_probe_only(view))
		draw_probe_graph(view, area, &probe_charts[0]);
	else
		draw_traffic_graph(view, area);
}

void draw_second_graph(struct view *view, struct area area)
{
	draw_probe_graph(view, area, &probe_charts[1]);
}
