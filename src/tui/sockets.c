#include "tui/panels.h"

#include "base/format.h"
#include "base/text.h"
#include "model/limit.h"

enum {
	NAME_COLUMNS = 10,
	RATE_COLUMNS = 8,
	PERCENT_COLUMNS = 6,
	SPLIT_FROM_COLUMNS = 60,
	GAUGES_FROM_COLUMNS = 74,
};

struct socket_layout {
	enum unit unit;
	bool split; /* this and the next two say which columns are shown */
	bool percent;
	bool gauges[GAUGE_COUNT];
	const struct row *focus;
	bool show_channels;
	double socket_scale; /* for a socket with no peak */
};

static void draw_cell(struct pen *pen, enum style style, int width, const char *text)
{
	pen_write_last(pen, style, formatted("%*s", width, text));
}

/* From the right, so that the bar or the title has what is left. With no row, the headings. */
static void draw_cells(struct pen *pen, const struct socket_layout *layout, const struct row *row,
		       enum style style)
{
	for (enum gauge_id g = GAUGE_COUNT; g-- > 0;)
		if (layout->gauges[g])
			draw_cell(pen, style, gauges[g].unit->width,
				  row ? gauge_format(g, row->gauges[g], layout->unit) :
					gauges[g].column);
	if (layout->percent)
		draw_cell(pen, row && limit_is_near(row) ? STYLE_URGENT : style, PERCENT_COLUMNS,
			  !row ? "load" :
			  row->scope == SCOPE_CHANNEL || scopes[row->scope].pool ?
				 "" :
				 format_utilization(&row->limit));
	for (enum direction d = DIRECTIONS; d-- > (layout->split ? READ : TOTAL);) {
		const char *heading = d == TOTAL ? formatted("%s/s", unit_names[layout->unit]) :
						   direction_names[d];

		draw_cell(pen, style, RATE_COLUMNS,
			  row ? format_figure(row->flow.rate[d] / unit_bytes(layout->unit)) :
				heading);
	}
}

static void draw_row(struct pen pen, const struct socket_layout *layout, const struct row *row,
		     double full)
{
	bool is_socket = row->scope == SCOPE_SOCKET;
	const char *name =
		formatted("%s%s", is_socket ? "" : " ", row->name ? row->name : row_label(row));

	if (row_is_empty_channel(row)) {
		pen_field(&pen, STYLE_FAINT, -NAME_COLUMNS, name);
		pen_write(&pen, STYLE_FAINT, "empty");
		return;
	}
	pen_field(&pen,
		  row == layout->focus ? STYLE_BAR_STRONG :
		  is_socket	       ? STYLE_STRONG :
					 STYLE_PLAIN,
		  -NAME_COLUMNS, name);
	draw_cells(&pen, layout, row, is_socket ? STYLE_STRONG : STYLE_PLAIN);
	if (row->flow.quality != QUALITY_EXACT)
		pen_write_last(&pen, STYLE_NOTABLE,
			       formatted(" %s", quality_names[row->flow.quality]));
	if (quality_has_numbers(row->flow.quality))
		draw_bar(&pen, pen_room(&pen), &row->flow, full);
}

/* A channel's bar is full at its share of the socket's, so that equal loads look equal. */
static double channels_in_use(const struct record *sample, const struct row *socket)
{
	size_t in_use = 0;

	FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL)
		in_use += channel->channel.populated == FLAG_TRUE;
	return (double)(in_use > 0 ? in_use : record_count(sample, socket, SCOPE_CHANNEL));
}

/* The row of a socket's block that follows this one, or NULL. */
static const struct row *next_in_block(const struct record *sample, const struct row *socket,
				       const struct row *row, bool show_channels)
{
	while (++row < sample->rows + sample->row_count && &sample->rows[row->parent] == socket)
		if (row->scope != SCOPE_CHANNEL || show_channels)
			return row;
	return NULL;
}

int socket_block_rows(const struct record *sample, const struct row *socket, bool show_channels)
{
	int rows = 0;

	for (const struct row *row = socket; row;
	     row = next_in_block(sample, socket, row, show_channels))
		rows++;
	return rows;
}

/* The rate at which a row's bar is full. */
static double scale_of(const struct socket_layout *layout, const struct record *sample,
		       const struct row *socket, const struct row *row)
{
	double full = isnan(socket->limit.peak) ? layout->socket_scale : socket->limit.peak;

	FOR_EACH_POOL(all, sample)
		if (all->scope == row->scope + 1)
			return round_scale(all->flow.rate[TOTAL], layout->unit);
	if (row->scope == SCOPE_CHANNEL)
		return full / channels_in_use(sample, socket);
	return isnan(row->limit.peak) ? full : row->limit.peak;
}

/* The socket's own row is at `line` of the area. That and others may be outside. */
static void draw_block(struct area area, int line, const struct socket_layout *layout,
		       const struct record *sample, const struct row *socket)
{
	for (const struct row *row = socket; row && line < area.height;
	     row = next_in_block(sample, socket, row, layout->show_channels), line++)
		if (line > 0)
			draw_row(pen_at(area, line), layout, row,
				 scale_of(layout, sample, socket, row));
}

static struct socket_layout plan_layout(const struct view *view, int sockets, int width)
{
	const struct snapshot *snapshot = view_snapshot(view);
	struct socket_layout layout = { .unit = view_unit(view),
					.show_channels = view->show_channels,
					.split = width >= SPLIT_FROM_COLUMNS,
					.focus = view_focus(view, &snapshot->sample) };
	double highest = snapshot->running.max_rate / MAX(sockets, 1);

	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		layout.gauges[g] = width >= GAUGES_FROM_COLUMNS && gauges[g].column &&
				   !isnan(snapshot->sample.rows[MACHINE].gauges[g]);
	FOR_EACH_ROW(socket, &snapshot->sample, SCOPE_SOCKET) {
		layout.percent |= !isnan(socket->limit.peak);
		highest = fmax(highest, socket->flow.rate[TOTAL]);
	}
	layout.socket_scale = round_scale(highest, layout.unit);
	return layout;
}

static struct area column_of(struct area area, int width, int column)
{
	return (struct area){ area.x + column * (width + BLOCK_GAP), area.y, width, area.height };
}

void draw_sockets(struct view *view, struct area area)
{
	struct contents contents = view->layout.contents;
	int columns = view->layout.socket_columns;
	const struct record *sample = &view_snapshot(view)->sample;
	int width = (area.width + BLOCK_GAP) / columns - BLOCK_GAP, index = 0;
	struct socket_layout layout = plan_layout(view, contents.sockets, width);
	const char *range =
		scroll_fit(&view->sockets, layout_socket_rows(contents, columns), area.height - 1);

	view_add_spot(view, (struct spot){ SPOT_SOCKETS, .area = area });
	for (int column = 0; column < columns; column++) {
		struct pen title = pen_at(column_of(area, width, column), 0);

		draw_cells(&title, &layout, NULL, STYLE_FAINT);
		draw_title(title, STYLE_STRONG, column ? "" : formatted("Sockets%s", range));
	}
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET) {
		draw_block(column_of(area, width, index % columns),
			   1 + index / columns * contents.socket_rows - view->sockets.first,
			   &layout, sample, socket);
		index++;
	}
}
