/* Choosing among a record's processes and cgroups. */
#pragma once

#include "model/record.h"
#include "task/targets.h"

/* For --pid and --cgroup in a replay: leaves only their rows in a record that lists processes. */
void filter_targets(struct record *record, const struct targets *targets);

/* For --top: keeps the busiest, and folds the rest into one row. The caller frees `shorter`. */
void filter_top(struct record *shorter, const struct record *record, size_t most);
