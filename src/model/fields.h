/* The table of a record's keys, and the figures among them. */
#pragma once

#include "model/record.h"

/* Every key of a record, described once: for JSON both ways, CSV, and copying. */

enum { FORMAT_VERSION = 1, FIELD_LIMIT = 256 };

enum field_type {
	FIELD_COUNT,	 /* int64_t */
	FIELD_NUMBER,	 /* double */
	FIELD_SIGNED,	 /* a double that may be negative */
	FIELD_TEXT,	 /* const char * */
	FIELD_TEXTS,	 /* struct name_list */
	FIELD_FLAG,	 /* enum flag */
	FIELD_WORD,	 /* an enum in which 0 is unknown, as is a word from a later release */
	FIELD_QUALITY,	 /* enum quality */
	FIELD_TIME,	 /* int64_t, in microseconds */
	FIELD_HISTOGRAM, /* struct histogram */
	FIELD_BY_SOCKET, /* struct socket_bytes */
};

/* How a field appears in JSON while its value is unknown. */
enum field_presence {
	FIELD_REQUIRED, /* the value is never unknown */
	FIELD_NULL,
	FIELD_OMITTED,
	FIELD_NULL_IN_SUMMARY, /* and omitted in a sample */
	FIELD_IN_KEY,	       /* always known, and used as the JSON key of its row */
};

struct field {
	const char *key; /* NULL ends the table */
	enum field_type type;
	enum field_presence presence;
	unsigned scopes; /* a SCOPE_BIT for each kind of row that has it */
	unsigned types;	 /* the record types that have the field; OF_INTERVALS by default */
	bool in_row;	 /* the value is in struct row, not in struct record */
	size_t offset;
	bool repeats;	    /* CSV repeats the value on the lines of the row's descendants */
	bool is_no_figure;  /* a number that it makes no sense to compare between runs */
	bool adds_up;	    /* over time, and over the tasks of a cgroup; see row_absorb() */
	bool has_no_column; /* in CSV, as for any array of numbers */
	size_t most_texts;
	const char *const *words; /* of a FIELD_WORD */
	const char *column;	  /* its name in CSV, if not the key; fields may share one */
	const char *group;	  /* the JSON object that holds it, or NULL */
	enum scope beside; /* JSON has the field only if the record lists rows of this scope */
};

/* The table, with the gauges in their places. */
const struct field *fields_all(void);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_FIELD(name) for (const struct field *name = fields_all(); name->key; name++)

/* The fields of one scope. The array ends with NULL. */
const struct field *const *fields_of(enum scope scope);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_FIELD_OF(name, scope)                                        \
	for (const struct field *const *next_field = fields_of(scope), *name; \
	     (name = *next_field++);)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool field_applies(const struct field *field, const struct record *record,
				 const struct row *row)
{
	return field->scopes & SCOPE_BIT(row->scope) && record_is(record, field->types);
}

/*
 * The address of the field's value. As with strchr(3), write to it only if the record or row is
 * writable.
 */
static inline void *field_in(const struct field *field, const struct record *record,
			     const struct row *row)
{
	return (field->in_row ? (char *)row : (char *)record) + field->offset;
}

bool field_is_known(const struct field *field, const void *value);
void field_forget(const struct field *field, void *value);

/* Appends a known value that is not text, without quotes. */
void field_put_plain(const struct field *field, const void *value, struct buffer *out);

/* A figure is a number in a summary that can be compared between runs. Its name is its JSON key. */

bool field_is_figure(const struct field *field);

/* Sets of keys, as patterns for figure_is(). */
#define FIGURES_BY_PEAK "@(utilization|near_limit_seconds|peak_bytes_per_second)"
#define FIGURES_BY_SAMPLE "@(max_bytes_per_second|p95_bytes_per_second|near_limit_seconds)"
#define FIGURES_OF_COMMAND "command_*"
#define FIGURES_OF_PROBE "probe_*"
#define FIGURES_BY_SCORE "@(*score|*_per_unit)"
#define FIGURES_NET "net_*"
#define FIGURES_THAT_ADD_UP "@(*_bytes|near_limit_seconds)" /* these grow with a run's length */

bool figure_is(const char *key, const char *pattern);

/* False for the figures that come from a clock or from the probe. */
bool figure_needs_counters(const struct field *field);

/* The figure with this key in such a row, or NULL. */
const struct field *figure_named(const char *key, enum scope scope);

/*
 * The direction of a key such as read_bytes or total_bytes_per_second. DIRECTIONS for any other
 * key.
 */
enum direction figure_direction(const char *key);

double figure_of(const struct field *field, const struct record *summary, const struct row *row);

/* In a record of several runs: the scope of the figure rows below a machine, phase or point row. */
enum scope figure_scope_below(enum scope subject);

/* The figure row with this key below `subject`, or NULL. */
const struct row *figure_find(const struct record *record, const struct row *subject,
			      const char *key);

/* The statistics in that figure row. They are all unknown if there is no such row. */
struct series_part figure_spreads(const struct record *record, const struct row *subject,
				  const char *key);

/* The figure of a summary's row, or its median in a record of several runs. */
double figure_typical(const struct record *record, const struct row *subject, const char *key);

/* Where a figure is shown to people. JSON and CSV have all of them. */
enum {
	IN_SUMMARY = 1 << 0, /* in a summary's list of figures */
	IN_SERIES = 1 << 1,
	IN_PARTS = 1 << 2, /* also for each phase of a series */
};

struct figure_name {
	const char *key; /* NULL ends the table */
	const char *name;
	unsigned shown;
	char family; /* the figures of one family say much the same, and the first says it best */
};

extern const struct figure_name figure_names[];

/* Formats a value for people. The suffix of the key gives the unit. */
const char *figure_format(const char *key, double value, enum unit unit);

/* Returns NULL on success, and otherwise an example of valid text. */
const char *figure_parse(const char *key, const char *text, double *value);
