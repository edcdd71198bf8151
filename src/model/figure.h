/* The numbers of a summary that can be compared between runs. They go by their JSON keys. */
#pragma once

#include "base/format.h"
#include "model/fields.h"

bool field_is_figure(const struct field *field);

/* Sets of keys, as patterns for figure_is(). */
#define FIGURES_BY_PEAK "@(utilization|near_limit_seconds|peak_bytes_per_second)"
#define FIGURES_BY_SAMPLE "@(max_bytes_per_second|p95_bytes_per_second|near_limit_seconds)"
#define FIGURES_OF_COMMAND "command_*"
#define FIGURES_NET "net_*"
#define FIGURES_THAT_ADD_UP "@(*_bytes|near_limit_seconds)" /* and so grow with a run's length */

bool figure_is(const char *key, const char *pattern);

bool figure_is_probed(const struct field *field);

/* False for those that a clock or the probe gives. */
bool figure_needs_counters(const struct field *field);

/* The figure of this key that the machine has, or a phase; or NULL. */
const struct field *figure_named(const char *key, enum scope scope);

/* That of the machine's bytes or mean rate. For any other figure, DIRECTIONS. */
enum direction figure_direction(const char *key);

double figure_of(const struct field *field, const struct record *summary, const struct row *row);

/* In a record of several runs: the figures of the machine's row, of a phase's or of a point's. */
enum scope figure_scope_below(enum scope subject);

/* NULL if the subject has none of this key. */
const struct row *figure_find(const struct record *record, const struct row *subject,
			      const char *key);

/* All is unknown if the subject has none. */
struct series_part figure_spreads(const struct record *record, const struct row *subject,
				  const char *key);

/* The end of a key tells its unit. */
const char *figure_format(const char *key, double value, enum unit unit);

/* Returns NULL, or an example of what the text should have been. */
const char *figure_parse(const char *key, const char *text, double *value);
