/* What a run or a phase comes to: how full its fullest place was, and which limit it reached. */
#pragma once

#include "analysis/row_totals.h"

/*
 * `sum` is what row_totals_write_rows() made of `all`. `whole` is the summary that it is a phase
 * of, or else `sum` again. The text is temporary.
 */
struct verdict verdict_of(const struct record *sum, const struct row_totals *all,
			  const struct record *whole);

/* Its word for people, which names a core's or a die's limit if that was reached. May be NULL. */
const char *verdict_headline(const struct verdict *verdict);
