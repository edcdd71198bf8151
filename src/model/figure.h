/* The numbers of a summary that can be compared between runs. They go by their JSON keys. */
#pragma once

#include "base/format.h"
#include "model/fields.h"

bool field_is_figure(const struct field *field);

bool figure_is_probed(const struct field *field);

/* False for those that a clock or the probe gives. */
bool figure_needs_counters(const struct field *field);

/* The machine's figure of this key, or NULL. */
const struct field *figure_named(const char *key);

double figure_of(const struct field *field, const struct record *summary, const struct row *row);

/* In a record of runs or a comparison: that of the machine's row or a phase's; or NULL. */
const struct row *figure_find(const struct record *record, const struct row *subject,
			      const char *key);

/* The end of a key tells its unit. */
const char *figure_format(const char *key, double value, enum unit unit);

/* Returns NULL, or an example of what the text should have been. */
const char *figure_parse(const char *key, const char *text, double *value);
