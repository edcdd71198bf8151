/* Making the stream shorter: fewer samples, and fewer tasks in them. */
#pragma once

#include "model/record.h"
#include "model/stream.h"
#include "task/procfs.h"

/* Choosing among a record's processes and cgroups. */

/* For --pid and --cgroup in a replay: leaves only their rows in a record that lists processes. */
void filter_targets(struct record *record, const struct targets *targets);

/* For --top: keeps the busiest, and folds the rest into one row. The caller frees `shorter`. */
void filter_top(struct record *shorter, const struct record *record, size_t most);

/*
 * The stage that joins the parts of a longer interval into one sample: for -d in a replay, and for
 * a live interval above 1 s. The source says which samples are parts.
 */

/* `most_tasks` is --top, which applies after the merging; or 0. */
struct consumer *merger_open(struct consumer *next, size_t most_tasks);
