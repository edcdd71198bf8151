#include "output/json_reader.h"

#include <json.h>
#include <string.h>

#include "base/format.h"
#include "base/text.h"
#include "machine/plan.h"
#include "output/fields.h"

/* Far beyond any real figure, and small enough that sums and products stay finite. */
#define LARGEST_NUMBER 1e18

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

static bool read_quality(const char *text, enum quality *quality)
{
	for (*quality = 0; *quality < QUALITY_COUNT; ++*quality)
		if (strcmp(text, quality_names[*quality]) == 0)
			return true;
	*quality = QUALITY_MISSING;
	return false;
}

/* Returns NULL, or what the value should have been. */
static const char *read_value(const struct field *field, struct json_object *value, void *to)
{
	const char *text =
		json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;

	switch (field->type) {
	case FIELD_COUNT:
		return read_count(value, to) ? NULL : "a whole number from 0 to 2^63";
	case FIELD_NUMBER:
		*(double *)to = json_object_get_double(value);
		return is_number(value) && *(double *)to >= 0 && *(double *)to <= LARGEST_NUMBER ?
			       NULL :
			       "a number from 0 to 1e18";
	case FIELD_TEXT:
		return text && strlen(text) == (size_t)json_object_get_string_len(value) &&
				       text_copy(to, field->size, text) ?
			       NULL :
			       "a string without NUL";
	case FIELD_FLAG:
		*(enum flag *)to = json_object_get_boolean(value) ? FLAG_TRUE : FLAG_FALSE;
		return json_object_is_type(value, json_type_boolean) ? NULL : "true or false";
	case FIELD_QUALITY:
		return text && read_quality(text, to) ?
			       NULL :
			       "exact, scaled, partial, missing or implausible";
	case FIELD_TIME:
		return text && parse_time(text, to) ? NULL :
						      "a time such as 2026-01-31T12:00:00.000000Z";
	}
	return NULL;
}

/* `record` comes with every figure unknown, so an absent key and a null need nothing done. */
static int read_fields(struct json_object *object, const struct field *field, void *record,
		       struct diag *diag)
{
	for (; field->key; field++) {
		struct json_object *value = json_object_object_get(object, field->key);
		const char *expected =
			value ? read_value(field, value, (char *)record + field->offset) : NULL;

		if (expected) {
			diag_set(diag, PROBLEM_FAILURE, "\"%s\" must be %s", field->key, expected);
			if (field->type == FIELD_TEXT)
				diag_append(diag, ", of at most %zu bytes", field->size - 1);
			return -1;
		}
		if (field->presence == FIELD_REQUIRED && !(value && field_is_known(field, record)))
			return FAIL(diag, PROBLEM_FAILURE, "\"%s\" is missing", field->key);
	}
	return 0;
}

/* Figures beside a quality that has none would get into maxima and scales. */
static int read_flow(struct json_object *object, struct flow *flow, struct diag *diag)
{
	struct flow read = unknown_flow;

	if (read_fields(object, flow_fields, &read, diag))
		return -1;
	*flow = quality_has_numbers(read.quality) ? read : unknown_flow;
	flow->quality = read.quality;
	return 0;
}

typedef int row_reader(struct json_object *row, struct sample *sample, struct diag *diag);

/* `room` is how many more rows the sample may have, and `limit` how many in all. */
static int read_rows(struct json_object *object, const char *key, size_t room, int limit,
		     row_reader *read, struct sample *sample, struct diag *diag)
{
	struct json_object *array = json_object_object_get(object, key);

	if (!array)
		return 0;
	if (!json_object_is_type(array, json_type_array))
		return FAIL(diag, PROBLEM_FAILURE, "\"%s\" must be an array", key);
	if (json_object_array_length(array) > room)
		return FAIL(diag, PROBLEM_FAILURE, "more than %d %s, which is the limit", limit,
			    key);
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		if (read(json_object_array_get_idx(array, i), sample, diag)) {
			diag_prefix(diag, "%s[%zu]: ", key, i);
			return -1;
		}
	}
	return 0;
}

static int read_channel(struct json_object *row, struct sample *sample, struct diag *diag)
{
	struct channel *channel = sample_add_channel(sample);

	if (read_fields(row, channel_fields, channel, diag))
		return -1;
	return read_flow(row, &channel->flow, diag);
}

static int read_socket(struct json_object *row, struct sample *sample, struct diag *diag)
{
	struct socket *socket = sample_add_socket(sample, UNKNOWN);

	if (read_fields(row, socket_fields, socket, diag) || read_flow(row, &socket->flow, diag) ||
	    read_fields(row, limit_fields, &socket->limit, diag) ||
	    read_fields(row, assumption_fields, &socket->limit, diag) ||
	    read_fields(row, watts_fields, &socket->dram_watts, diag))
		return -1;
	return read_rows(row, "channels", CHANNEL_LIMIT - sample->channel_count, CHANNEL_LIMIT,
			 read_channel, sample, diag);
}

static int read_process(struct json_object *row, struct sample *sample, struct diag *diag)
{
	return read_fields(row, process_fields, attribution_add(&sample->attribution), diag);
}

static int read_warning(struct json_object *row, struct sample *sample, struct diag *diag)
{
	if (!json_object_is_type(row, json_type_string))
		return FAIL(diag, PROBLEM_FAILURE, "must be a string");
	sample_warn(sample, json_object_get_string(row));
	return 0;
}

int json_read_sample(struct json_object *record, struct sample *sample, struct diag *diag)
{
	struct json_object *type = json_object_object_get(record, "type");
	int64_t version;

	if (!read_count(json_object_object_get(record, "version"), &version) || version == 0 ||
	    !json_object_is_type(type, json_type_string))
		return FAIL(diag, PROBLEM_FAILURE,
			    "not an imctop recording: this JSON has no \"version\" and \"type\"");
	if (version > FORMAT_VERSION)
		return FAIL(diag, PROBLEM_FAILURE,
			    "format version %lld is newer than this imctop's %d; upgrade imctop",
			    (long long)version, FORMAT_VERSION);
	sample_free(sample);
	sample->is_summary = strcmp(json_object_get_string(type), "summary") == 0;
	if (!sample->is_summary && strcmp(json_object_get_string(type), "sample") != 0)
		return 0;
	if (read_fields(record, sample_fields, sample, diag) ||
	    read_flow(record, &sample->flow, diag) ||
	    read_fields(record, limit_fields, &sample->limit, diag) ||
	    read_fields(record, assumption_fields, &sample->limit, diag) ||
	    read_rows(record, "warnings", WARNING_LIMIT, WARNING_LIMIT, read_warning, sample,
		      diag) ||
	    read_fields(record, watts_fields, &sample->dram_watts, diag) ||
	    read_fields(json_object_object_get(record, "requesters"), requester_fields,
			sample->requesters, diag) ||
	    (sample->is_summary && read_fields(record, run_fields, &sample->run, diag)) ||
	    read_fields(record, attribution_fields, &sample->attribution, diag) ||
	    read_rows(record, "sockets", CHANNEL_LIMIT, CHANNEL_LIMIT, read_socket, sample, diag) ||
	    read_rows(record, "processes", PROCESS_LIMIT, PROCESS_LIMIT, read_process, sample,
		      diag))
		return -1;
	return 1;
}
