/* The stage for --top: keeps the busiest processes and cgroups, and folds the rest into one row. */
#pragma once

#include "model/consumer.h"

struct consumer *top_open(struct consumer *next, size_t most);
