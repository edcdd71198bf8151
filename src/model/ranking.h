/* Rows that come and go, such as processes, in order of how busy they are. */
#pragma once

#include "model/record.h"

/* Whether it stands for all those that have no row of their own. */
bool row_is_others(const struct row *row);

/* Adds a row's figures to those of another. */
void row_absorb(struct row *into, const struct row *part);

/* An empty row for the others. */
struct row ranking_others(enum scope scope);

/* Sorts the rows from `first` on, which are of one scope; folds those past `most`; sets shares. */
void ranking_finish(struct record *record, size_t first, size_t most);
