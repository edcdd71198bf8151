/* What a run or a phase comes to, judged by its busiest socket. */
#pragma once

#include "analysis/row_totals.h"

/* `sum` is what row_totals_write_rows() made of `all`. The text is temporary. */
struct verdict verdict_of(const struct record *sum, const struct row_totals *all);
