/* Plain lines, as vmstat prints them: units in the heading, and the same columns on every line. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "output/writer.h"

enum { PROCESSES_SHOWN = 5, MOST_SOCKET_COLUMNS = 8 };

/* A column stays once it has appeared. Any change brings a new heading. */
struct columns {
	bool milliseconds, latency, page_hits, watts, requesters, synthetic, assumed_peak;
	uint8_t sockets;
};

struct text_writer {
	struct writer base;
	struct text_style style;
	struct columns columns;
	bool has_heading;
	struct name_list warnings; /* of the last sample */
};

struct line {
	const char *scope;
	const struct flow *flow;
	double utilization;
	double watts;
	bool empty;
};

static void put_figure(struct buffer *out, int width, int decimals, double value)
{
	if (isnan(value))
		buffer_printf(out, " %*s", width, "-");
	else
		buffer_printf(out, " %*.*f", width, decimals, value);
}

static void put_rate(const struct text_writer *writer, struct buffer *out, double rate)
{
	double unit = unit_bytes(writer->style.unit);

	put_figure(out, 11, unit < 1e9 ? 1 : 3, rate / unit);
}

static void put_heading(const struct text_writer *writer, const struct sample *sample,
			struct buffer *out)
{
	static const char *const directions[] = { "read", "write", "total" };
	const struct columns *columns = &writer->columns;
	const char *unit = unit_names[writer->style.unit];

	if (columns->synthetic)
		buffer_printf(out, "# synthetic (%s): not measured on a memory controller\n",
			      strcmp(sample->source, "demo") == 0 ? "demo" : "--sysroot");
	if (columns->assumed_peak)
		buffer_puts(out,
			    "# the peak is approximate: imctop --list says what was assumed\n");
	buffer_printf(out, "%-*s", columns->milliseconds ? 12 : 8, "time");
	if (writer->style.channels)
		buffer_printf(out, " %-12s", "scope");
	for (enum direction d = 0; d < DIRECTIONS; d++)
		buffer_printf(out, " %11s", formatted("%s_%s/s", directions[d], unit));
	buffer_printf(out, " %6s", "%peak");
	for (size_t s = 0; s < columns->sockets; s++)
		buffer_printf(out, " %11s", formatted("socket%" PRId64, sample->sockets[s].id));
	buffer_printf(out, "%s%s%s%s quality\n", columns->latency ? " latency_ns" : "",
		      columns->page_hits ? " %page_hit" : "", columns->watts ? "  watts" : "",
		      columns->requesters ? " %cores   %gfx    %io" : "");
}

static void put_line(const struct text_writer *writer, const struct sample *sample,
		     struct line line, struct buffer *out)
{
	const struct columns *columns = &writer->columns;

	buffer_puts(out, format_local_time(sample->time_us, false, columns->milliseconds));
	if (writer->style.channels)
		buffer_printf(out, " %-12s", printable(line.scope));
	for (enum direction d = 0; d < DIRECTIONS; d++)
		put_rate(writer, out, line.flow->rate[d]);
	put_figure(out, 6, 1, line.utilization * 100);
	for (size_t s = 0; s < columns->sockets; s++)
		put_rate(writer, out, sample->sockets[s].flow.rate[TOTAL]);
	if (columns->latency)
		put_figure(out, 10, 1, line.flow->read_latency_seconds * 1e9);
	if (columns->page_hits)
		put_figure(out, 9, 1, line.flow->page_hit_ratio * 100);
	if (columns->watts)
		put_figure(out, 6, 1, line.watts);
	for (enum requester r = 0; r < REQUESTERS && columns->requesters; r++)
		put_figure(out, 6, 1,
			   line.flow == &sample->flow ? sample->requesters[r] * 100 : NAN);
	buffer_printf(out, " %s\n", line.empty ? "empty" : quality_names[line.flow->quality]);
}

static void put_socket(const struct text_writer *writer, const struct sample *sample,
		       const struct socket *socket, struct buffer *out)
{
	const char *name = formatted("socket%" PRId64, socket->id);

	put_line(writer, sample,
		 (struct line){ name, &socket->flow, socket->limit.utilization, socket->dram_watts,
				false },
		 out);
	for (size_t c = 0; c < socket->channel_count; c++) {
		const struct channel *channel = socket_channel(sample, socket, c);

		put_line(writer, sample,
			 (struct line){ formatted("%s/%s", name, channel->id), &channel->flow, NAN,
					NAN, channel->populated == FLAG_FALSE },
			 out);
	}
}

static bool update_columns(struct text_writer *writer, const struct sample *sample)
{
	struct columns columns = writer->columns;
	bool changed;

	if (!writer->has_heading)
		columns.milliseconds = sample->interval_seconds < 0.95;
	columns.latency |= !isnan(sample->flow.read_latency_seconds);
	columns.page_hits |= !isnan(sample->flow.page_hit_ratio);
	columns.watts |= !isnan(sample->dram_watts);
	columns.requesters |= !isnan(sample->requesters[REQUESTER_CORES]);
	columns.synthetic = sample->synthetic == FLAG_TRUE;
	columns.assumed_peak = sample->limit.assumed == FLAG_TRUE;
	columns.sockets = 0;
	if (!writer->style.channels && sample->socket_count > 1 &&
	    sample->socket_count <= MOST_SOCKET_COLUMNS)
		columns.sockets = (uint8_t)sample->socket_count;
	changed = !writer->has_heading || memcmp(&columns, &writer->columns, sizeof columns) != 0;
	writer->columns = columns;
	writer->has_heading = true;
	return changed;
}

static void put_new_warnings(struct text_writer *writer, const struct sample *sample,
			     struct buffer *out)
{
	for (size_t i = 0; i < sample->warnings.count; i++)
		if (!name_list_has(&writer->warnings, sample->warnings.names[i]))
			warning_write(sample->warnings.names[i], "# warning: ", out);
	name_list_free(&writer->warnings);
	writer->warnings = name_list_copy(&sample->warnings);
}

static void text_write(struct writer *base, const struct sample *sample, struct buffer *out)
{
	struct text_writer *writer = (struct text_writer *)base;

	if (sample->is_summary)
		return;
	put_new_warnings(writer, sample, out);
	if (update_columns(writer, sample))
		put_heading(writer, sample, out);
	put_line(writer, sample,
		 (struct line){ "machine", &sample->flow, sample->limit.utilization,
				sample->dram_watts, false },
		 out);
	for (size_t s = 0; s < sample->socket_count && writer->style.channels; s++)
		put_socket(writer, sample, &sample->sockets[s], out);
	if (writer->style.processes)
		processes_write(&sample->attribution, PROCESSES_SHOWN, "    ", out);
}

static void text_free(struct writer *writer)
{
	name_list_free(&((struct text_writer *)writer)->warnings);
	free(writer);
}

struct writer *text_writer_new(struct text_style style)
{
	struct text_writer *writer = memory_zeroed(1, sizeof *writer);

	writer->base = (struct writer){ text_write, text_free };
	writer->style = style;
	/* A column cannot change its unit as it goes. */
	writer->style.unit = unit_for_rate(style.unit, NAN);
	return &writer->base;
}
