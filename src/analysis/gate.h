/* --fail-above: a limit on a figure, or on its change. */
#pragma once

#include "base/diag.h"
#include "model/figure.h"

struct gate {
	const struct field *figure;
	double limit;
	bool is_relative; /* the limit is on the change from --compare */
	const char *text;
};

/* Reads KEY=LIMIT. Returns NULL, or what it should have been as temporary text. */
const char *gate_parse(const char *text, struct gate *gate);

/*
 * Returns 0 if the mean is within the limit, 1 if it is above, and -1 if that cannot be told. The
 * diag explains the last two. `record` is the comparison for a relative gate, and else the runs.
 */
int gate_check(const struct gate *gate, const struct record *record, struct diag *diag);
