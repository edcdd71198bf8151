/* Every key of a record, described once. JSON, both ways, and CSV are driven by these tables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { FORMAT_VERSION = 1 };

enum field_type {
	FIELD_COUNT,   /* int64_t */
	FIELD_NUMBER,  /* double */
	FIELD_TEXT,    /* char[size] */
	FIELD_FLAG,    /* enum flag */
	FIELD_QUALITY, /* enum quality */
	FIELD_TIME,    /* int64_t, in microseconds */
};

enum field_presence {
	FIELD_ALWAYS,	/* null while unknown */
	FIELD_REQUIRED, /* never unknown */
	FIELD_OPTIONAL, /* left out while unknown */
};

struct field {
	const char *key; /* NULL ends a table */
	enum field_type type;
	enum field_presence presence;
	size_t offset;
	size_t size;
};

/* Each is named for the struct in sample.h that its offsets refer to. */
extern const struct field sample_fields[], flow_fields[], limit_fields[], socket_fields[],
	channel_fields[], attribution_fields[], process_fields[], run_fields[];

/* For a limit too; CSV has these at the end, where new columns go. */
extern const struct field assumption_fields[];

/* For a `double` of watts, and a `double[REQUESTERS]`. */
extern const struct field watts_fields[], requester_fields[];

static inline const void *field_value(const struct field *field, const void *record)
{
	return (const char *)record + field->offset;
}

bool field_is_known(const struct field *field, const void *record);

/* A known value as unquoted text, which is temporary. */
const char *field_text(const struct field *field, const void *record);
