/* The records that several runs end with: a series, a sweep, or a comparison of either. */
#pragma once

#include "analysis/series.h"

/* Each fills in a record for the caller to free. No selection may be empty. */
void results_write(const struct selection *selection, struct record *result);
void results_compare(const struct selection *before, const struct selection *after,
		     struct record *comparison);
