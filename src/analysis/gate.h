/* --fail-above: a limit on a figure, or on its change. */
#pragma once

#include "model/figure.h"

struct gate {
	const char *phase; /* as temporary text; NULL for the whole run */
	const struct field *figure;
	double limit;
	bool is_relative; /* the limit is on the change from --compare */
	const char *text;
};

/*
 * Parses [PHASE:]KEY=LIMIT. Returns NULL on success, and otherwise what was expected, as temporary
 * text.
 */
const char *gate_parse(const char *text, struct gate *gate);

/* The highest value of the figure that passes. */
double gate_ceiling(const struct gate *gate, const struct series_part *figure);

/*
 * Returns NULL if the median is within the limit. Otherwise describes the median or its rise, as
 * temporary text. The figure must be known; see doubt_about().
 */
const char *gate_find_excess(const struct gate *gate, const struct series_part *figure);
