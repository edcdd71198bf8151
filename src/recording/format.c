#include "recording/format.h"

#include <json.h>
#include <string.h>

#include "base/json_write.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/fields.h"
#include "model/limit.h"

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

/*
 * Writes an object for each group that has a known field. A group's fields need not be adjacent in
 * the table.
 */
static void put_groups(struct buffer *out, const struct record *record, const struct row *row)
{
	struct name_list groups = { 0 };

	FOR_EACH_FIELD_OF(field, row->scope)
		if (field->group && record_is(record, field->types) &&
		    field_is_known(field, field_in(field, record, row)))
			name_list_add_once(&groups, field->group);
	for (size_t i = 0; i < groups.count; i++) {
		json_open(out, groups.names[i], "{");
		put_fields(out, record, row, groups.names[i], SCOPE_MACHINE);
		json_close(out, "}");
	}
	name_list_free(&groups);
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

/* Far beyond any real figure, and small enough that sums and products stay finite. */
#define LARGEST_NUMBER 1e18
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

struct decoder {
	struct record *record;
	size_t rows[SCOPE_COUNT]; /* so far */
	struct diag *diag;
};

static bool is_number(struct json_object *value)
{
	return json_object_is_type(value, json_type_int) ||
	       json_object_is_type(value, json_type_double);
}

/* jq and JavaScript write large integers as 1.2e+17. */
static bool read_count(struct json_object *value, int64_t *count)
{
	double number = json_object_get_double(value);

	if (!is_number(value) || !(number >= 0 && number <= 0x1p63) || number != floor(number))
		return false;
	*count = number < 0x1p63 ? json_object_get_int64(value) : INT64_MAX;
	return true;
}

static bool read_number(struct json_object *value, double *number)
{
	*number = json_object_get_double(value);
	return is_number(value) && *number >= 0 && *number <= LARGEST_NUMBER;
}

static bool read_histogram(struct json_object *array, struct histogram *histogram)
{
	if (!json_object_is_type(array, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *pair = json_object_array_get_idx(array, i);
		double rate, seconds;

		if (!json_object_is_type(pair, json_type_array) ||
		    !read_number(json_object_array_get_idx(pair, 0), &rate) ||
		    !read_number(json_object_array_get_idx(pair, 1), &seconds))
			return false;
		histogram_add(histogram, rate, seconds);
	}
	return true;
}

static bool read_by_socket(struct json_object *array, struct socket_bytes *served)
{
	if (!json_object_is_type(array, json_type_array) ||
	    json_object_array_length(array) > PLACED_SOCKET_LIMIT)
		return false;
	served->count = json_object_array_length(array);
	for (size_t i = 0; i < served->count; i++)
		if (!read_count(json_object_array_get_idx(array, i), &served->bytes[i]))
			return false;
	return true;
}

/* The text's position among `count` words, or else `unknown`. */
static unsigned position_of(const char *text, const char *const *words, unsigned count,
			    unsigned unknown)
{
	for (unsigned i = 0; i < count; i++)
		if (text_equals(text, words[i]))
			return i;
	return unknown;
}

/* NULL unless the value is a string without NUL. */
static const char *text_of(struct json_object *value)
{
	if (!json_object_is_type(value, json_type_string) ||
	    strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
		return NULL;
	return json_object_get_string(value);
}

static bool read_texts(struct json_object *array, struct name_list *texts, size_t most)
{
	if (!json_object_is_type(array, json_type_array) || json_object_array_length(array) > most)
		return false;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		const char *text = text_of(json_object_array_get_idx(array, i));

		if (!text)
			return false;
		name_list_add(texts, text);
	}
	return true;
}

/* Returns NULL, or what the value should have been. */
static const char *read_value(struct record *record, const struct field *field,
			      struct json_object *value, void *to)
{
	const char *text = text_of(value);

	switch (field->type) {
	case FIELD_COUNT:
		return read_count(value, to) ? NULL : "a whole number from 0 to 2^63";
	case FIELD_NUMBER:
		return read_number(value, to) ? NULL : "a number from 0 to 1e18";
	case FIELD_HISTOGRAM:
		return read_histogram(value, to) ? NULL : "an array of [rate, seconds] pairs";
	case FIELD_BY_SOCKET:
		return read_by_socket(value, to) ? NULL :
						   formatted("an array of at most %d whole numbers",
							     PLACED_SOCKET_LIMIT);
	case FIELD_SIGNED:
		*(double *)to = json_object_get_double(value);
		return is_number(value) && isfinite(*(double *)to) ? NULL : "a number";
	case FIELD_TEXT:
		*(const char **)to = record_keep(record, text);
		return text ? NULL : "a string without NUL";
	case FIELD_TEXTS:
		return read_texts(value, to, field->most_texts) ?
			       NULL :
			       formatted("an array of at most %zu strings", field->most_texts);
	case FIELD_FLAG:
		*(enum flag *)to = json_object_get_boolean(value) ? FLAG_TRUE : FLAG_FALSE;
		return json_object_is_type(value, json_type_boolean) ? NULL : "true or false";
	case FIELD_WORD:
		for (unsigned i = 1; field->words[i]; i++)
			if (text_equals(text, field->words[i]))
				*(unsigned *)to = i;
		return text ? NULL : "a string without NUL";
	case FIELD_QUALITY:
		/* An unknown quality comes from a later release, so we cannot vouch for any
		 * numbers. */
		*(enum quality *)to =
			position_of(text, quality_names, QUALITY_COUNT, QUALITY_PARTIAL);
		return text ? NULL : "a string, such as exact";
	case FIELD_TIME:
		return text && parse_time(text, to) ? NULL :
						      "a time such as 2026-01-31T12:00:00.000000Z";
	}
	return NULL;
}

/* The row comes with everything unknown, so an absent key and a null need nothing done. */
static int read_fields(struct decoder *decoder, struct json_object *object, struct row *row)
{
	bool has_quality = false;

	FOR_EACH_FIELD_OF(field, row->scope) {
		void *to = field_in(field, decoder->record, row);
		struct json_object *value;
		const char *expected;

		if (!record_is(decoder->record, field->types) || field->presence == FIELD_IN_KEY)
			continue;
		has_quality |= field->type == FIELD_QUALITY;
		value = json_object_object_get(
			field->group ? json_object_object_get(object, field->group) : object,
			field->key);
		expected = value ? read_value(decoder->record, field, value, to) : NULL;
		if (expected)
			return FAIL(decoder->diag, PROBLEM_FAILURE, "\"%s%s%s\" must be %s",
				    text_or(field->group, ""), field->group ? "." : "", field->key,
				    expected);
		if (field->presence == FIELD_REQUIRED && !(value && field_is_known(field, to)))
			return FAIL(decoder->diag, PROBLEM_FAILURE, "\"%s\" is missing",
				    field->key);
	}
	/* Drop any figures that the quality rules out, or they would get into maxima and scales. */
	if (has_quality && !quality_has_numbers(row->flow.quality))
		row_drop_flow(row, row->flow.quality);
	return 0;
}

static int read_row(struct decoder *decoder, struct json_object *object, size_t index);

static int read_child(struct decoder *decoder, struct json_object *object, size_t parent,
		      enum scope scope, const char *key)
{
	struct record *record = decoder->record;

	if (++decoder->rows[scope] > ROW_LIMIT && !scopes[scope].is_keyed)
		return FAIL(decoder->diag, PROBLEM_FAILURE, "more than %d %s, which is the limit",
			    ROW_LIMIT, scopes[scope].plural);
	record_add_row(record, scope, parent)->name = record_keep(record, key);
	return read_row(decoder, object, record->row_count - 1);
}

static int read_array(struct decoder *decoder, struct json_object *array, size_t parent,
		      enum scope scope)
{
	const char *key = scopes[scope].plural;

	if (!json_object_is_type(array, json_type_array))
		return FAIL(decoder->diag, PROBLEM_FAILURE, "\"%s\" must be an array", key);
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		if (read_child(decoder, json_object_array_get_idx(array, i), parent, scope, NULL)) {
			diag_prefix(decoder->diag, "%s[%zu]: ", key, i);
			return -1;
		}
	}
	return 0;
}

static int read_single(struct decoder *decoder, struct json_object *object, size_t parent,
		       enum scope scope)
{
	if (read_child(decoder, object, parent, scope, NULL) == 0)
		return 0;
	diag_prefix(decoder->diag, "%s: ", scopes[scope].plural);
	return -1;
}

/*
 * Keys with characters outside KEY_CHARACTERS are skipped, so the rest are safe to write without
 * escaping.
 */
static int read_keyed(struct decoder *decoder, struct json_object *object, size_t parent,
		      enum scope scope)
{
	const char *key = scopes[scope].plural;
	struct json_object_iter member;

	if (!json_object_is_type(object, json_type_object))
		return FAIL(decoder->diag, PROBLEM_FAILURE, "\"%s\" must be an object", key);
	json_object_object_foreachC(object, member) {
		if (*member.key && !member.key[strspn(member.key, KEY_CHARACTERS)] &&
		    read_child(decoder, member.val, parent, scope, member.key)) {
			diag_prefix(decoder->diag, "%s.%s: ", key, member.key);
			return -1;
		}
	}
	return 0;
}

static int read_row(struct decoder *decoder, struct json_object *object, size_t index)
{
	if (read_fields(decoder, object, &decoder->record->rows[index]))
		return -1;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		struct json_object *array =
			record_may_nest(decoder->record, &decoder->record->rows[index], scope) ?
				json_object_object_get(object, scopes[scope].plural) :
				NULL;

		if (array && scopes[scope].is_listed)
			decoder->record->lists |= SCOPE_BIT(scope);
		if (array && (scopes[scope].is_keyed ? read_keyed :
			      scopes[scope].pool     ? read_single :
						       read_array)(decoder, array, index, scope))
			return -1;
	}
	return 0;
}

static void keep_line(struct json_object *object, struct record *record)
{
	struct buffer line = { 0 };

	json_put_parsed(&line, object);
	record->line = record_keep(record, line.data);
	buffer_free(&line);
}

/* Works out what earlier releases did not write, or told only in a warning. */
static void bring_up_to_date(struct record *record)
{
	if (record->attribution.event)
		record->lists |= SCOPE_BIT(SCOPE_PROCESS);
	if (record_lists(record, SCOPE_PROCESS) && !record_lists(record, SCOPE_CGROUP))
		sample_add_cgroups(record);
	if (name_list_has(&record->warnings,
			  "The command was told to stop by a signal, so it may not have finished."))
		record->summary.stopped_early = FLAG_TRUE;
	if (name_list_has(&record->warnings, WRONG_PEAK))
		record->peak_disproved = FLAG_TRUE;
	if (name_list_has(
		    &record->warnings,
		    "Without privilege, only the command and its children are counted, and not the kernel's work for them."))
		record->counts_only_command = FLAG_TRUE;
	if (record->type == RECORD_SUMMARY && name_list_has(&record->warnings, MARK_FLOOD))
		record->summary.marks_lost = FLAG_TRUE;
}

int decode_record(struct json_object *object, struct record *record, struct diag *diag)
{
	const char *type = text_of(json_object_object_get(object, "type"));
	int64_t version;

	if (!read_count(json_object_object_get(object, "version"), &version) || version == 0 ||
	    !type)
		return FAIL(diag, PROBLEM_FAILURE,
			    "not an imctop recording: this JSON has no \"version\" and \"type\"");
	if (version > FORMAT_VERSION) {
		diag_set(diag, PROBLEM_FAILURE,
			 "format version %lld is newer than this imctop's %d; upgrade imctop",
			 (long long)version, FORMAT_VERSION);
		return DECODE_REFUSED;
	}
	if (strcmp(type, "machine") == 0 || strcmp(type, "calibration") == 0)
		return 0;
	record_free(record);
	record_init(record, position_of(type, record_type_names, RECORD_UNKNOWN, RECORD_UNKNOWN));
	if (record->type == RECORD_UNKNOWN)
		keep_line(object, record);
	else if (read_row(&(struct decoder){ record, .diag = diag }, object, MACHINE))
		return -1;
	bring_up_to_date(record);
	return 1;
}
