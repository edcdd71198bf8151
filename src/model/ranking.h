/* Rows that come and go, such as processes, in order of how busy they are. */
#pragma once

#include "model/record.h"

#define OTHERS "(others)"

/* Whether it stands for all those that have no row of their own. */
bool row_is_others(const struct row *row);

/* For sorting and searching: 0 if both rows, of one scope, stand for the same thing. */
int row_compare_identity(const void *left, const void *right);

/* How busy it is, in a unit that its scope shares. */
int64_t row_weight(const struct row *row);

/* By how much of that weight its socket leads the others. */
double row_socket_lead(const struct row *row);

/* What people know it by: the name, or a process's command where that says more. */
const char *row_title(const struct row *row);

/* Of a resctrl group's bytes, the share that stayed on its own node. */
double row_local_share(const struct row *row);

double record_unattributed_rate(const struct record *record);

/* Adds a row's figures to those of another. */
void row_absorb(struct row *into, const struct row *part);

/* A row for the others, which begins with the figures of the first of them. */
struct row ranking_others(const struct row *first);

/* Sorts the rows from `first` on, which are of one scope; folds those past `most`; sets shares. */
void ranking_finish(struct record *record, size_t first, size_t most);

/* Gives each process its reads, which add up to no more than the machine's, and sets the rest. */
void sample_estimate_reads(struct record *sample, double bytes_per_event);
