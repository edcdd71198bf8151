/* What must have been shown before a gate may pass, and before a comparison can be trusted. */
#pragma once

#include "analysis/series.h"

/* --fail-above: a limit on a figure, or on its change. */
struct gate {
	const char *phase; /* as temporary text; NULL for the whole run */
	const struct field *figure;
	double limit;
	bool is_relative; /* the limit is on the change from --compare */
	const char *text;
};

/* The number that the gate limits: the median, or its change. A rise from 0 is NAN. */
static inline double gate_value(const struct gate *gate, const struct series_part *figure)
{
	return gate->is_relative ? figure->median_change : figure->after.median;
}

/*
 * Returns NULL if every condition holds. Otherwise returns what is lacking and the remedy, as
 * temporary text. `before` is NULL unless the gate limits a change.
 */
const char *conditions_lack(const struct gate *gate, const struct series *before,
			    const struct series *after);

/* Adds a warning for each that is lacking. `before` is NULL unless the record is a comparison. */
void conditions_warn(struct record *record, const struct series *before,
		     const struct series *after);
