/* RFC 4180: one header, then a line for each row of each record. */
#include <string.h>

#include "base/text.h"
#include "export/output.h"
#include "model/fields.h"

struct csv {
	struct stream stream;
	struct name_list names; /* of the columns after the first */
	size_t column_of_field[FIELD_LIMIT];
	size_t scope_column;
	size_t quality_column; /* sampled rows have no field for it */
};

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

static const char *column_of(const struct field *field)
{
	return field->group ? formatted("%s_%s", field->group, field->key) :
			      text_or(field->column, field->key);
}

/* The column of this name, which is added if it is new. */
static size_t find_column(struct csv *csv, const char *name)
{
	size_t column = 0;

	name_list_add_once(&csv->names, name);
	while (strcmp(csv->names.names[column], name) != 0)
		column++;
	return column;
}

static void find_columns(struct csv *csv)
{
	FOR_EACH_FIELD(field) {
		if (field->has_no_column)
			continue;
		/*
		 * The scope column stands between the record's first fields and the row's fields.
		 */
		if (field->in_row)
			csv->scope_column = find_column(csv, "scope");
		csv->column_of_field[field - fields_all()] = find_column(csv, column_of(field));
	}
	csv->quality_column = find_column(csv, "quality");
}

static void put_cell(struct buffer *out, const struct field *field, const void *value)
{
	if (!field_is_known(field, value))
		return;
	if (field->type == FIELD_TEXT)
		put_text(out, *(const char *const *)value);
	else if (field->type == FIELD_TEXTS)
		put_text(out, name_list_join(value, " "));
	else
		field_put_plain(field, value, out);
}

static void put_line(const struct csv *csv, const struct record *record, const struct row *row,
		     struct buffer *out)
{
	struct {
		const struct field *field;
		const void *value;
	} cells[FIELD_LIMIT] = { 0 };

	FOR_EACH_FIELD(field) {
		size_t column = csv->column_of_field[field - fields_all()];
		const struct row *owner = row;

		while (field->repeats && !field_applies(field, record, owner) &&
		       owner != record->rows)
			owner = &record->rows[owner->parent];
		if (field_applies(field, record, owner) && !field->has_no_column) {
			cells[column].field = field;
			cells[column].value = field_in(field, record, owner);
		}
	}
	buffer_puts(out, record_type_names[record->type]);
	for (size_t i = 0; i < csv->names.count; i++) {
		buffer_puts(out, ",");
		if (cells[i].field)
			put_cell(out, cells[i].field, cells[i].value);
		else if (i == csv->scope_column)
			buffer_puts(out, scopes[row->scope].name);
		else if (i == csv->quality_column && scopes[row->scope].is_sampled)
			buffer_puts(out, quality_names[QUALITY_ESTIMATED]);
	}
	buffer_puts(out, "\r\n");
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	struct csv *csv = (struct csv *)stream;

	if (!record_is(record, OF_ALL))
		return;
	if (csv->names.count == 0)
		find_columns(csv);
	if (stream->needs_heading)
		buffer_printf(out, "type,%s\r\n", name_list_join(&csv->names, ","));
	stream->needs_heading = false;
	for (size_t i = 0; i < record->row_count; i++)
		if (record->rows[i].scope != SCOPE_CHANNEL || !stream->request.no_channels)
			put_line(csv, record, &record->rows[i], out);
}

static void release(struct stream *stream)
{
	name_list_free(&((struct csv *)stream)->names);
}

const struct format csv_format = { write_record, sizeof(struct csv), .release = release };
