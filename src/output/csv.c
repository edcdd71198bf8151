/* RFC 4180: one header, then a line for each row of the layout of each sample and summary. */
#include <string.h>

#include "base/text.h"
#include "model/fields.h"
#include "output/stream.h"

static void put_text(struct buffer *out, const char *raw)
{
	const char *text = printable(raw);
	/* A spreadsheet would run these as formulas; the apostrophe makes them text. */
	bool formula = strchr("=+-@", text[strspn(text, " ")]) != NULL;
	bool quoted = formula || strpbrk(text, ",\";");

	buffer_puts(out, formula ? "\"'" : quoted ? "\"" : "");
	for (; *text; text++)
		buffer_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
	buffer_puts(out, quoted ? "\"" : "");
}

static void put_cell(struct buffer *out, const struct record *record, const struct row *row,
		     const struct field *field)
{
	const void *value;

	while (field->repeats && !field_applies(field, row) && row->scope != SCOPE_MACHINE)
		row = &record->rows[row->parent];
	value = field_in(field, record, row);
	if (!field_applies(field, row) || !field_is_known(field, value))
		return;
	if (field->type == FIELD_TEXT)
		put_text(out, *(const char *const *)value);
	else if (field->type == FIELD_TEXTS)
		put_text(out, name_list_join(value, " "));
	else
		field_put_plain(field, value, out);
}

/* With no row, the header. The scope stands between the record's first fields and the row's. */
static void put_line(struct buffer *out, const struct record *record, const struct row *row)
{
	bool has_scope = false;

	buffer_puts(out, row ? record_type_names[record->type] : "type");
	FOR_EACH_FIELD(field) {
		if (field->beside != SCOPE_MACHINE || field->scopes == SCOPE_BIT(SCOPE_PROCESS))
			continue;
		if (field->in_row && !has_scope)
			buffer_printf(out, ",%s", row ? scopes[row->scope].name : "scope");
		has_scope |= field->in_row;
		buffer_puts(out, ",");
		if (row)
			put_cell(out, record, row, field);
		else if (field->group)
			buffer_printf(out, "%s_%s", field->group, field->key);
		else
			buffer_puts(out, text_or(field->column, field->key));
	}
	buffer_puts(out, "\r\n");
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	if (record->type != RECORD_SAMPLE && record->type != RECORD_SUMMARY)
		return;
	if (stream->needs_heading)
		put_line(out, record, NULL);
	stream->needs_heading = false;
	for (size_t i = 0, count = record_layout_size(record); i < count; i++)
		put_line(out, record, &record->rows[i]);
}

struct consumer *csv_open(const struct output_request *request, struct diag *diag)
{
	static const struct stream_format format = { .write = write_record };

	return stream_open(&format, request, diag);
}
