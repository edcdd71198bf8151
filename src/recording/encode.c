#include "recording/encode.h"

#include "base/json_write.h"
#include "base/text.h"
#include "model/fields.h"

static void put_histogram(struct buffer *out, const char *key, const struct histogram *histogram)
{
	json_open(out, key, "[");
	for (size_t i = 0; i < histogram->count; i++) {
		json_open(out, NULL, "[");
		json_put_number(out, NULL, histogram->bins[i].highest);
		json_put_number(out, NULL, histogram->bins[i].seconds);
		json_close(out, "]");
	}
	json_close(out, "]");
}

static void put_by_socket(struct buffer *out, const char *key, const struct socket_bytes *served)
{
	json_open(out, key, "[");
	for (size_t i = 0; i < served->count; i++)
		json_put_count(out, NULL, served->bytes[i]);
	json_close(out, "]");
}

static void put_field(struct buffer *out, const struct record *record, const struct field *field,
		      const void *value)
{
	bool quoted = field->type == FIELD_WORD || field->type == FIELD_QUALITY ||
		      field->type == FIELD_TIME;

	if (!field_is_known(field, value)) {
		if (field->presence == FIELD_NULL ||
		    (field->presence == FIELD_NULL_IN_SUMMARY && record->type != RECORD_SAMPLE))
			json_put_text(out, field->key, NULL);
	} else if (field->type == FIELD_TEXT) {
		json_put_text(out, field->key, *(const char *const *)value);
	} else if (field->type == FIELD_TEXTS) {
		json_put_texts(out, field->key, value);
	} else if (field->type == FIELD_HISTOGRAM) {
		put_histogram(out, field->key, value);
	} else if (field->type == FIELD_BY_SOCKET) {
		put_by_socket(out, field->key, value);
	} else {
		json_put_key(out, field->key);
		buffer_puts(out, quoted ? "\"" : "");
		field_put_plain(field, value, out);
		buffer_puts(out, quoted ? "\"" : "");
	}
}

/*
 * Writes the fields that have this `group` and this `beside`. A NULL group means the row's own
 * fields.
 */
static void put_fields(struct buffer *out, const struct record *record, const struct row *row,
		       const char *group, enum scope beside)
{
	FOR_EACH_FIELD_OF(field, row->scope)
		if (record_is(record, field->types) && field->beside == beside &&
		    field->presence != FIELD_IN_KEY && text_equals(field->group, group))
			put_field(out, record, field, field_in(field, record, row));
}

static bool is_known_in_group(const struct record *record, const struct row *row,
			      const struct field *field)
{
	return field->group && record_is(record, field->types) &&
	       field_is_known(field, field_in(field, record, row));
}

static const struct field *first_known_of(const struct record *record, const struct row *row,
					  const char *group)
{
	FOR_EACH_FIELD_OF(field, row->scope)
		if (is_known_in_group(record, row, field) && text_equals(field->group, group))
			return field;
	return NULL;
}

/*
 * Writes an object for each group that has a known field. A group's fields need not be adjacent in
 * the table.
 */
static void put_groups(struct buffer *out, const struct record *record, const struct row *row)
{
	FOR_EACH_FIELD_OF(field, row->scope) {
		if (!is_known_in_group(record, row, field) ||
		    field != first_known_of(record, row, field->group))
			continue;
		json_open(out, field->group, "{");
		put_fields(out, record, row, field->group, SCOPE_MACHINE);
		json_close(out, "}");
	}
}

static void put_row(struct buffer *out, const struct record *record, const struct row *row,
		    const char *key, bool no_channels);

static void put_children(struct buffer *out, const struct record *record, const struct row *row,
			 enum scope scope, bool no_channels)
{
	const struct scope_traits *traits = &scopes[scope];

	put_fields(out, record, row, NULL, scope);
	if (!traits->pool)
		json_open(out, traits->plural, traits->is_keyed ? "{" : "[");
	FOR_EACH_BELOW(child, record, row, scope)
		if (scope != SCOPE_CHANNEL || !no_channels)
			put_row(out, record, child,
				traits->pool	 ? traits->plural :
				traits->is_keyed ? child->name :
						   NULL,
				no_channels);
	if (!traits->pool)
		json_close(out, traits->is_keyed ? "}" : "]");
}

static void put_members(struct buffer *out, const struct record *record, const struct row *row,
			bool no_channels)
{
	put_fields(out, record, row, NULL, SCOPE_MACHINE);
	put_groups(out, record, row);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (record_may_nest(record, row, scope) &&
		    (!scopes[scope].is_listed || record_lists(record, scope)) &&
		    (!scopes[scope].is_apart || record_next(record, row, row, scope)))
			put_children(out, record, row, scope, no_channels);
}

static void put_row(struct buffer *out, const struct record *record, const struct row *row,
		    const char *key, bool no_channels)
{
	json_open(out, key, "{");
	put_members(out, record, row, no_channels);
	json_close(out, "}");
}

void encode_record(const struct record *record, bool no_channels, struct buffer *out)
{
	if (record->type == RECORD_UNKNOWN) {
		buffer_printf(out, "%s\n", record->line);
	} else if (record->type < RECORD_UNKNOWN) {
		json_begin_line(out, FORMAT_VERSION, record_type_names[record->type]);
		put_members(out, record, &record->rows[MACHINE], no_channels);
		json_end_line(out);
	}
}
