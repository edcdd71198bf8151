/* A figure is a number in a summary that can be compared between runs. Its name is its JSON key. */
#pragma once

#include "model/fields.h"

bool field_is_figure(const struct field *field);

/* Sets of keys, as patterns for figure_is(). */
#define FIGURES_BY_PEAK "@(utilization|near_limit_seconds|peak_bytes_per_second)"
#define FIGURES_BY_SAMPLE "@(max_bytes_per_second|p95_bytes_per_second|near_limit_seconds)"
#define FIGURES_OF_COMMAND "command_*"
#define FIGURES_NET "net_*"
#define FIGURES_THAT_ADD_UP "@(*_bytes|near_limit_seconds)" /* these grow with a run's length */

bool figure_is(const char *key, const char *pattern);

bool figure_is_probed(const struct field *field);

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

/* Formats a value for people. The suffix of the key gives the unit. */
const char *figure_format(const char *key, double value, enum unit unit);

/* Returns NULL on success, and otherwise an example of valid text. */
const char *figure_parse(const char *key, const char *text, double *value);
