/* Plain lines, as vmstat prints them: units in the heading, and the same columns on every line. */
#include <stdlib.h>
#include <string.h>

#include "analysis/advice.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/text.h"
#include "export/output.h"

enum { PROCESSES_SHOWN = 5, MOST_SOCKET_COLUMNS = 8, RATE_WIDTH = 11, LEAST_WIDTH = 6 };
enum { DATES_FROM_SECONDS = 3600 };
enum { PATH_WIDTH = 12, NODE_PATH_WIDTH = 14 };

struct lines {
	struct stream stream;
	bool milliseconds;
	bool has_traffic; /* false with only the probe */
	bool dates;	  /* set from the first line whose time alone would be ambiguous */
	int64_t first_us;
	char *host; /* of the last sample */
	int path_width;
	bool gauges[GAUGE_COUNT]; /* a column stays once it has appeared */
	char *heading;
	struct name_list warnings; /* of the last sample */
};

/* A column cannot change its unit as it goes. */
static enum unit unit_of(const struct lines *lines)
{
	return unit_for_rate(lines->stream.request.unit, NAN);
}

static bool has_socket_columns(const struct lines *lines, const struct record *sample)
{
	size_t sockets = record_count(sample, sample->rows, SCOPE_SOCKET);

	return !lines->stream.request.report.has_channels && sockets > 1 &&
	       sockets <= MOST_SOCKET_COLUMNS;
}

static const char *heading_of(const struct lines *lines, enum gauge_id gauge)
{
	return gauges[gauge].unit->format ?
		       gauges[gauge].heading :
		       formatted("%s_%s/s", gauges[gauge].heading, unit_names[unit_of(lines)]);
}

static int width_of(const struct lines *lines, enum gauge_id gauge)
{
	return MAX((int)strlen(heading_of(lines, gauge)), LEAST_WIDTH);
}

static void put_figure(struct buffer *out, int width, int decimals, double value)
{
	if (isnan(value))
		buffer_printf(out, " %*s", width, "-");
	else
		buffer_printf(out, " %*.*f", width, decimals, value);
}

static void put_rate(const struct lines *lines, struct buffer *out, double rate)
{
	double unit = unit_bytes(unit_of(lines));

	put_figure(out, RATE_WIDTH, unit < 1e9 ? 1 : 3, rate / unit);
}

/* A T joins the date to the time, so that the line keeps its number of fields. */
static const char *time_of(const struct lines *lines, const struct record *sample)
{
	char *text = formatted(
		"%s", format_local_time(sample->time_us, lines->dates, lines->milliseconds));
	char *space = strchr(text, ' ');

	if (space)
		*space = 'T';
	return text;
}

/* Such as socket0/ch1. */
static const char *path_of(const struct record *sample, const struct row *row)
{
	if (row->scope == SCOPE_MACHINE)
		return scopes[SCOPE_MACHINE].name;
	return formatted("%s%s%s%s",
			 row->parent == MACHINE ? "" : path_of(sample, &sample->rows[row->parent]),
			 row->parent == MACHINE ? "" : "/",
			 row->name || scopes[row->scope].pool ? "" : scopes[row->scope].name,
			 scopes[row->scope].pool ? scopes[row->scope].plural :
						   printable(row_id(row)));
}

static void put_traffic_headings(const struct lines *lines, const struct record *sample,
				 struct buffer *out)
{
	for (enum direction d = 0; d < DIRECTIONS; d++)
		buffer_printf(out, " %*s", RATE_WIDTH,
			      formatted("%s_%s/s", direction_names[d], unit_names[unit_of(lines)]));
	buffer_printf(out, " %*s", LEAST_WIDTH, "%peak");
	if (has_socket_columns(lines, sample))
		FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
			buffer_printf(out, " %*s", RATE_WIDTH, path_of(sample, socket));
	if (!lines->stream.request.report.has_channels)
		FOR_EACH_POOL(pool, sample)
			buffer_printf(out, " %*s", RATE_WIDTH, path_of(sample, pool));
	if (lines->stream.request.is_merged)
		buffer_printf(out, " %*s", RATE_WIDTH,
			      formatted("max_%s/s", unit_names[unit_of(lines)]));
}

static void put_heading(const struct lines *lines, const struct record *sample, struct buffer *out)
{
	if (sample->run.synthetic == FLAG_TRUE)
		buffer_printf(out, "# synthetic (%s): not measured on a memory controller\n",
			      record_source(sample) == FROM_DEMO ? "demo" : "--sysroot");
	if (!lines->has_traffic)
		buffer_puts(out, "# " PROBE_LIMITS "\n");
	if (record_is_estimate(sample))
		buffer_printf(out, "# estimated (--source %s): not counted by the controller\n",
			      printable(text_or(sample->run.source, "-")));
	if (sample->rows[MACHINE].limit.assumed == FLAG_TRUE)
		buffer_puts(out,
			    "# the peak is approximate: imctop --list says what was assumed\n");
	buffer_printf(out, "%-*s", (int)strlen(time_of(lines, sample)), "time");
	if (lines->stream.request.report.has_channels)
		buffer_printf(out, " %-*s", lines->path_width, "scope");
	if (lines->has_traffic)
		put_traffic_headings(lines, sample, out);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (lines->gauges[g])
			buffer_printf(out, " %*s", width_of(lines, g), heading_of(lines, g));
	buffer_puts(out, lines->has_traffic ? " quality\n" : "\n");
}

static void put_heading_if_new(struct lines *lines, const struct record *sample, struct buffer *out)
{
	struct buffer heading = { 0 };

	if (!lines->heading) {
		lines->milliseconds = sample->interval_seconds < 0.95;
		lines->first_us = sample->time_us;
	}
	lines->dates |= sample->interval_seconds >= DATES_FROM_SECONDS ||
			llabs(sample->time_us - lines->first_us) >= US_PER_DAY;
	lines->has_traffic = !record_is_probe_only(sample);
	lines->path_width =
		record_count(sample, sample->rows, SCOPE_NODE) ? NODE_PATH_WIDTH : PATH_WIDTH;
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		lines->gauges[g] |=
			!isnan(sample->rows[MACHINE].gauges[g]) ||
			(!lines->has_traffic && gauge_is_probed(g) && g != GAUGE_PROBE_MAX_LATENCY);
	put_heading(lines, sample, &heading);
	if (lines->stream.needs_heading || !text_equals(heading.data, lines->heading)) {
		buffer_puts(out, heading.data);
		text_replace(&lines->heading, heading.data);
	}
	lines->stream.needs_heading = false;
	buffer_free(&heading);
}

static void put_traffic(const struct lines *lines, const struct record *sample,
			const struct row *row, struct buffer *out)
{
	for (enum direction d = 0; d < DIRECTIONS; d++)
		put_rate(lines, out, row->flow.rate[d]);
	put_figure(out, LEAST_WIDTH, 1, row->limit.utilization * 100);
	if (has_socket_columns(lines, sample))
		FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
			put_rate(lines, out, socket->flow.rate[TOTAL]);
	if (!lines->stream.request.report.has_channels)
		FOR_EACH_POOL(pool, sample)
			put_rate(lines, out, pool->flow.rate[TOTAL]);
	if (lines->stream.request.is_merged)
		put_rate(lines, out, fmax(row->max_rate, row->flow.rate[TOTAL]));
}

static void put_gauge(const struct lines *lines, enum gauge_id gauge, double value,
		      struct buffer *out)
{
	const struct gauge_unit *unit = gauges[gauge].unit;

	put_figure(out, width_of(lines, gauge), 1,
		   unit->format ? value * unit->scale : value / unit_bytes(unit_of(lines)));
}

static void put_line(const struct lines *lines, const struct record *sample, const struct row *row,
		     struct buffer *out)
{
	buffer_puts(out, time_of(lines, sample));
	if (lines->stream.request.report.has_channels)
		buffer_printf(out, " %-*s", lines->path_width, path_of(sample, row));
	if (lines->has_traffic)
		put_traffic(lines, sample, row, out);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (lines->gauges[g])
			put_gauge(lines, g, row->gauges[g], out);
	if (lines->has_traffic)
		buffer_printf(out, " %s",
			      row_is_empty_channel(row) ? "empty" :
							  quality_names[row->flow.quality]);
	buffer_puts(out, "\n");
}

static void put_new_warnings(struct lines *lines, const struct record *sample, struct buffer *out)
{
	for (size_t i = 0; i < sample->warnings.count; i++)
		if (lines->stream.needs_heading ||
		    !name_list_has(&lines->warnings, sample->warnings.names[i]))
			buffer_printf(out, "# warning: %s\n", printable(sample->warnings.names[i]));
	name_list_free(&lines->warnings);
	lines->warnings = name_list_copy(&sample->warnings);
}

static void put_new_host(struct lines *lines, const struct record *sample, struct buffer *out)
{
	if (text_equals(lines->host, sample->run.host))
		return;
	if (lines->heading)
		buffer_printf(out, "# host: %s above, and %s below\n",
			      printable(text_or(lines->host, "-")),
			      printable(text_or(sample->run.host, "-")));
	text_replace(&lines->host, sample->run.host);
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	struct lines *lines = (struct lines *)stream;
	const struct report_request *report = &stream->request.report;
	struct page page = text_page(out, stream->request.unit, REPORT_INDENT);

	report_record(&page, record, *report);
	if (record->type == RECORD_MARK)
		buffer_printf(out, "# phase: %s\n", printable(record->mark));
	if (record->type != RECORD_SAMPLE)
		return;
	put_new_host(lines, record, out);
	put_new_warnings(lines, record, out);
	put_heading_if_new(lines, record, out);
	for (size_t i = 0, count = report->has_channels ? record_layout_size(record) : 1; i < count;
	     i++)
		put_line(lines, record, &record->rows[i], out);
	page = text_page(out, unit_of(lines), 2 * REPORT_INDENT);
	if (stream->request.processes)
		report_tasks(&page, record,
			     report->most_tasks ? report->most_tasks : PROCESSES_SHOWN);
}

static void release(struct stream *stream)
{
	name_list_free(&((struct lines *)stream)->warnings);
	free(((struct lines *)stream)->heading);
	free(((struct lines *)stream)->host);
}

const struct format text_format = { write_record, sizeof(struct lines), release,
				    .is_for_people = true };

static void write_markdown(struct stream *stream, const struct record *record, struct buffer *out)
{
	struct page page = markdown_page(out, stream->request.unit);

	report_record(&page, record, stream->request.report);
}

const struct format markdown_format = { write_markdown, .is_for_people = true,
					.shows_only_summaries = true };
