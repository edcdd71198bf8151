/* What the reader of a series or a comparison should know before trusting its figures. */
#pragma once

#include "analysis/series.h"

/*
 * Adds the warnings about one job to the record. `before` is NULL unless the record is a
 * comparison.
 */
void series_warn(struct record *record, const struct series *before, const struct series *after);
