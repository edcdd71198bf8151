/* A block for each socket: its own row, then one for each channel. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "sample/rollup.h"
#include "tui/widgets.h"

enum {
	NAME_COLUMNS = 10,
	RATE_COLUMNS = 8,
	PERCENT_COLUMNS = 5,
	SPLIT_FROM_COLUMNS = 60,
	DETAIL_FROM_COLUMNS = 74,
};

struct table {
	enum unit unit;
	bool split; /* these four choose the columns */
	bool percent;
	bool latency;
	bool page_hits;
	double socket_scale; /* for a socket with no peak */
};

struct cells {
	const char *read, *write, *total, *percent, *latency, *page_hits;
};

/* From the right, so that the bar or the title has what is left. */
static void draw_cells(struct pen *pen, const struct table *table, struct cells cells,
		       enum style style, enum style percent_style)
{
	if (table->page_hits)
		pen_write_last(pen, style, formatted("%*s", PERCENT_COLUMNS, cells.page_hits));
	if (table->latency)
		pen_write_last(pen, style, formatted("%*s", RATE_COLUMNS + 1, cells.latency));
	if (table->percent)
		pen_write_last(pen, percent_style,
			       formatted("%*s", PERCENT_COLUMNS, cells.percent));
	pen_write_last(pen, style, formatted("%*s", RATE_COLUMNS, cells.total));
	if (table->split)
		pen_write_last(
			pen, style,
			formatted("%*s%*s", RATE_COLUMNS, cells.read, RATE_COLUMNS, cells.write));
}

/* A channel has no `limit`. */
static void draw_row(struct pen pen, const struct table *table, const char *name,
		     const struct flow *flow, const struct limit *limit, double full)
{
	enum style style = limit ? STYLE_STRONG : STYLE_PLAIN;
	const char *rates[DIRECTIONS], *percent = limit ? format_utilization(limit) : "";
	const char *latency = format_latency(flow->read_latency_seconds),
		   *hits = format_percent(flow->page_hit_ratio);

	for (enum direction d = 0; d < DIRECTIONS; d++)
		rates[d] = format_figure(flow->rate[d] / unit_bytes(table->unit));
	pen_field(&pen, style, -NAME_COLUMNS, name);
	draw_cells(
		&pen, table,
		(struct cells){ rates[READ], rates[WRITE], rates[TOTAL], percent, latency, hits },
		style, limit && limit_is_near(limit) ? STYLE_URGENT : style);
	if (flow->quality != QUALITY_EXACT)
		pen_write_last(&pen, STYLE_NOTABLE, formatted(" %s", quality_names[flow->quality]));
	if (quality_has_numbers(flow->quality))
		draw_bar(&pen, pen_room(&pen), flow, full);
}

/* A channel's bar is full at its share of the socket's, so that equal loads look equal. */
static double channel_scale(const struct sample *sample, const struct socket *socket,
			    double socket_scale)
{
	double in_use = 0;

	for (size_t c = 0; c < socket->channel_count; c++)
		in_use += socket_channel(sample, socket, c)->populated == FLAG_TRUE;
	return socket_scale / (in_use > 0 ? in_use : (double)socket->channel_count);
}

static void draw_block_row(struct pen pen, const struct table *table, const struct sample *sample,
			   const struct socket *socket, size_t row)
{
	double full = isnan(socket->limit.peak) ? table->socket_scale : socket->limit.peak;
	const struct channel *channel;

	if (row == 0) {
		draw_row(pen, table, formatted("socket %" PRId64, socket->id), &socket->flow,
			 &socket->limit, full);
		return;
	}
	if (row > socket->channel_count)
		return;
	channel = socket_channel(sample, socket, row - 1);
	if (channel->populated == FLAG_FALSE) {
		pen_field(&pen, STYLE_FAINT, -NAME_COLUMNS, formatted(" %s", channel->id));
		pen_write(&pen, STYLE_FAINT, "empty");
	} else {
		draw_row(pen, table, formatted(" %s", channel->id), &channel->flow, NULL,
			 channel_scale(sample, socket, full));
	}
}

static struct table plan_table(const struct view *view, int width)
{
	const struct moment *moment = view_moment(view);
	const struct sample *sample = &moment->sample;
	struct table table = {
		.unit = view_unit(view),
		.split = width >= SPLIT_FROM_COLUMNS,
		.latency =
			width >= DETAIL_FROM_COLUMNS && !isnan(sample->flow.read_latency_seconds),
		.page_hits = width >= DETAIL_FROM_COLUMNS && !isnan(sample->flow.page_hit_ratio),
	};
	double highest = moment->running.max[TOTAL] / (double)MAX(sample->socket_count, 1);

	for (size_t s = 0; s < sample->socket_count; s++) {
		table.percent |= !isnan(sample->sockets[s].limit.peak);
		highest = fmax(highest, sample->sockets[s].flow.rate[TOTAL]);
	}
	table.socket_scale = round_scale(highest, table.unit);
	return table;
}

void draw_sockets(struct view *view, struct area area, struct contents contents, int columns)
{
	const struct sample *sample = &view_moment(view)->sample;
	int width = (area.width + BLOCK_GAP) / columns - BLOCK_GAP;
	struct table table = plan_table(view, width);
	const char *range =
		scroll_fit(&view->sockets, layout_socket_rows(contents, columns), area.height - 1);

	for (int column = 0; column < columns; column++) {
		struct area block = { area.x + column * (width + BLOCK_GAP), area.y, width,
				      area.height };
		struct pen title = pen_at(block, 0);

		draw_cells(&title, &table,
			   (struct cells){ "read", "write",
					   formatted("%s/s", unit_names[table.unit]), "peak",
					   "latency", "hits" },
			   STYLE_FAINT, STYLE_FAINT);
		draw_title(title, STYLE_STRONG, column ? "Sockets" : formatted("Sockets%s", range));
		for (int line = 1; line < area.height; line++) {
			int row = view->sockets.first + line - 1;
			int index = row / contents.socket_rows * columns + column;

			if (index < contents.sockets)
				draw_block_row(pen_at(block, line), &table, sample,
					       &sample->sockets[index],
					       (size_t)(row % contents.socket_rows));
		}
	}
}
