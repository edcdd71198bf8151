/* The stage for --top: keeps the busiest processes and cgroups, and folds the rest into one row. */
#pragma once

#include "model/consumer.h"

struct consumer *top_open(struct consumer *next, size_t most);

/* Applies --top to one record. The caller frees `shorter`. */
void top_copy(struct record *shorter, const struct record *record, size_t most);
