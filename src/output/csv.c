/* RFC 4180: one header, then a row for the machine, each socket and each channel of a sample. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "output/fields.h"
#include "output/writer.h"

struct csv_writer {
	struct writer base;
	bool has_header;
};

/* The parts of a row; NULL where its scope has none. */
struct row {
	const char *scope;
	const struct socket *socket;
	const struct channel *channel;
	const struct flow *flow;
	const struct limit *limit;
	const double *watts;
	const double *requesters;
	const struct run_figures *run;
	const struct name_list *warnings;
};

static void put_text(struct buffer *out, const char *raw)
{
	const char *text = printable(raw);
	bool formula, quoted;

	/* A spreadsheet would run these as formulas; the apostrophe makes them text. */
	formula = strchr("=+-@", text[strspn(text, " ")]) != NULL;
	quoted = formula || strpbrk(text, ",\";");
	buffer_puts(out, formula ? "\"'" : quoted ? "\"" : "");
	for (; *text; text++)
		buffer_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
	buffer_puts(out, quoted ? "\"" : "");
}

static void put_warnings(struct buffer *out, const struct name_list *warnings)
{
	struct buffer all = { 0 };

	for (size_t i = 0; warnings && i < warnings->count; i++)
		buffer_printf(&all, "%s%s", i ? " " : "", warnings->names[i]);
	buffer_puts(out, ",");
	if (all.length > 0)
		put_text(out, all.data);
	buffer_free(&all);
}

static void put_cells(struct buffer *out, const struct field *field, const void *record)
{
	for (; field->key; field++) {

		buffer_puts(out, ",");
		if (!record || !field_is_known(field, record))
			continue;
		if (field->type == FIELD_TEXT)
			put_text(out, field_text(field, record));
		else
			buffer_puts(out, field_text(field, record));
	}
}

static void put_row(struct buffer *out, const struct sample *sample, struct row row)
{
	buffer_puts(out, sample->is_summary ? "summary" : "sample");
	put_cells(out, sample_fields, sample);
	buffer_printf(out, ",%s", row.scope);
	put_cells(out, socket_fields, row.socket);
	put_cells(out, channel_fields, row.channel);
	put_cells(out, flow_fields, row.flow);
	put_cells(out, limit_fields, row.limit);
	put_cells(out, watts_fields, row.watts);
	put_cells(out, requester_fields, row.requesters);
	put_cells(out, run_fields, row.run);
	put_cells(out, assumption_fields, row.limit);
	put_warnings(out, row.warnings);
	buffer_puts(out, "\r\n");
}

static void put_headings(struct buffer *out, const char *prefix, const struct field *field)
{
	for (; field->key; field++)
		buffer_printf(out, ",%s%s", prefix, field->key);
}

static void put_header(struct buffer *out)
{
	buffer_puts(out, "type");
	put_headings(out, "", sample_fields);
	buffer_puts(out, ",scope,socket,channel"); /* the last two are each called "id" in JSON */
	put_headings(out, "", channel_fields + 1);
	put_headings(out, "", flow_fields);
	put_headings(out, "", limit_fields);
	put_headings(out, "", watts_fields);
	put_headings(out, "requesters_", requester_fields);
	put_headings(out, "", run_fields);
	put_headings(out, "", assumption_fields);
	buffer_puts(out, ",warnings\r\n");
}

static void csv_write(struct writer *base, const struct sample *sample, struct buffer *out)
{
	struct csv_writer *writer = (struct csv_writer *)base;

	if (!writer->has_header)
		put_header(out);
	writer->has_header = true;
	put_row(out, sample,
		(struct row){ "machine", NULL, NULL, &sample->flow, &sample->limit,
			      &sample->dram_watts, sample->requesters, &sample->run,
			      &sample->warnings });
	for (size_t s = 0; s < sample->socket_count; s++) {
		const struct socket *socket = &sample->sockets[s];

		put_row(out, sample,
			(struct row){ "socket", socket, .flow = &socket->flow,
				      .limit = &socket->limit, .watts = &socket->dram_watts });
		for (size_t c = 0; c < socket->channel_count; c++) {
			const struct channel *channel = socket_channel(sample, socket, c);

			put_row(out, sample,
				(struct row){ "channel", socket, channel, .flow = &channel->flow });
		}
	}
}

static void csv_free(struct writer *writer)
{
	free(writer);
}

struct writer *csv_writer_new(void)
{
	struct csv_writer *writer = memory_zeroed(1, sizeof *writer);

	writer->base = (struct writer){ csv_write, csv_free };
	return &writer->base;
}
