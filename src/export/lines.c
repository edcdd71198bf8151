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

/* Each column adds its title and its figure together, so that the two always match. */
struct line {
	struct buffer *heading; /* NULL if it is not wanted */
	struct buffer *figures;
};

/* A negative width aligns left, as in printf(3). */
static void put_column(struct line line, const char *title, int width, const char *text)
{
	if (line.heading)
		buffer_printf(line.heading, " %*s", width, title);
	buffer_printf(line.figures, " %*s", width, text);
}

static const char *fixed(double value, int decimals)
{
	return isnan(value) ? "-" : formatted("%.*f", decimals, value);
}

static void put_rate(const struct lines *lines, struct line line, const char *title, double rate)
{
	double unit = unit_bytes(unit_of(lines));

	put_column(line, title, RATE_WIDTH, fixed(rate / unit, unit < 1e9 ? 1 : 3));
}

static const char *with_unit(const struct lines *lines, const char *title)
{
	return formatted("%s_%s/s", title, unit_names[unit_of(lines)]);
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

/* The remarks above the heading, and the title of its first column. */
static void begin_heading(const struct lines *lines, const struct record *sample,
			  struct buffer *out)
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
}

static void choose_columns(struct lines *lines, const struct record *sample)
{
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
}

static void put_traffic(const struct lines *lines, const struct record *sample,
			const struct row *row, struct line line)
{
	for (enum direction d = 0; d < DIRECTIONS; d++)
		put_rate(lines, line, with_unit(lines, direction_names[d]), row->flow.rate[d]);
	put_column(line, "%peak", LEAST_WIDTH, fixed(row->limit.utilization * 100, 1));
	if (has_socket_columns(lines, sample))
		FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
			put_rate(lines, line, path_of(sample, socket), socket->flow.rate[TOTAL]);
	if (!lines->stream.request.report.has_channels)
		FOR_EACH_POOL(pool, sample)
			put_rate(lines, line, path_of(sample, pool), pool->flow.rate[TOTAL]);
	if (lines->stream.request.is_merged)
		put_rate(lines, line, with_unit(lines, "max"),
			 fmax(row->max_rate, row->flow.rate[TOTAL]));
}

static void put_gauge(const struct lines *lines, struct line line, enum gauge_id gauge,
		      double value)
{
	const struct gauge_unit *unit = gauges[gauge].unit;
	const char *title =
		unit->format ? gauges[gauge].heading : with_unit(lines, gauges[gauge].heading);

	put_column(
		line, title, MAX((int)strlen(title), LEAST_WIDTH),
		fixed(unit->format ? value * unit->scale : value / unit_bytes(unit_of(lines)), 1));
}

static void put_line(const struct lines *lines, const struct record *sample, const struct row *row,
		     struct line line)
{
	buffer_puts(line.figures, time_of(lines, sample));
	if (lines->stream.request.report.has_channels)
		put_column(line, "scope", -lines->path_width, path_of(sample, row));
	if (lines->has_traffic)
		put_traffic(lines, sample, row, line);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (lines->gauges[g])
			put_gauge(lines, line, g, row->gauges[g]);
	if (lines->has_traffic)
		put_column(line, "quality", 0,
			   row_is_empty_channel(row) ? "empty" : quality_names[row->flow.quality]);
	buffer_puts(line.figures, "\n");
}

/* The heading is repeated whenever it changes. */
static void put_sample(struct lines *lines, const struct record *sample, struct buffer *out)
{
	size_t count = lines->stream.request.report.has_channels ? record_layout_size(sample) : 1;
	struct buffer heading = { 0 }, figures = { 0 };

	choose_columns(lines, sample);
	begin_heading(lines, sample, &heading);
	for (size_t i = 0; i < count; i++)
		put_line(lines, sample, &sample->rows[i],
			 (struct line){ i == MACHINE ? &heading : NULL, &figures });
	if (lines->stream.needs_heading || !text_equals(heading.data, lines->heading)) {
		buffer_printf(out, "%s\n", heading.data);
		text_replace(&lines->heading, heading.data);
	}
	lines->stream.needs_heading = false;
	buffer_append(out, figures.data, figures.length);
	buffer_free(&heading);
	buffer_free(&figures);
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
	put_sample(lines, record, out);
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
