/* Rows that come and go, such as processes, in order of how busy they are. */
#pragma once

#include "model/record.h"

#define OTHERS "(others)"

/* The names of the resctrl groups that imctop makes itself. The last two are prefixes. */
#define COMMAND_GROUP "command"
#define PID_GROUP "pid:"
#define CGROUP_GROUP "cgroup:"

/* Whether it stands for all those that have no row of their own. */
bool row_is_others(const struct row *row);

/* For sorting and searching: 0 if both rows, of one scope, stand for the same thing. */
int row_compare_identity(const void *left, const void *right);

/* The record's row that stands for the same thing as this one, or NULL. */
const struct row *record_find_same(const struct record *record, const struct row *row);

/* How busy it is, in a unit that its scope shares. */
int64_t row_weight(const struct row *row);

/* By how much of that weight its socket leads the others. */
double row_socket_lead(const struct row *row);

/* What people know it by: the name, or a process's command where that says more. */
const char *row_title(const struct row *row);

/* The share of a resctrl group's bytes that stayed on its own node. */
double row_local_share(const struct row *row);

/* The share of a process's or a cgroup's reads that another socket's memory served. */
double row_remote_share(const struct row *row);

/* A copy of the row's identity and names, with all of its figures unknown. */
struct row row_without_figures(const struct row *row);

/* The rate at which so many of the record's bytes moved. */
double record_rate_of(const struct record *record, int64_t bytes);

/* The machine's bytes that are among neither the reads nor the writes of any process. */
int64_t record_unexplained_bytes(const struct record *record);

/* Whether any of its processes has a figure for writes; or for remote reads. */
bool record_has_task_writes(const struct record *record);
bool record_has_remote_reads(const struct record *record);

/* Adds to the two sums the reads of the processes that have a remote figure, and that figure. */
void record_add_up_remote_reads(const struct record *record, double *reads, double *remote);

/* Adds a row's figures to those of another. */
void row_absorb(struct row *into, const struct row *part);

/*
 * Copies the name, the command and the user from a later row of the same process, since they may
 * become known only after its first sample. `texts` owns the strings of `row`.
 */
void row_take_newer_names(struct row *row, struct name_list *texts, const struct row *newer);

/* A row for the others, which begins with the figures of the first of them. */
struct row ranking_others(const struct row *first);

/* Sorts the rows from `first` on, which are of one scope; folds those past `most`; sets shares. */
void ranking_finish(struct record *record, size_t first, size_t most);

/*
 * Turns the processes' figures from counts of events into bytes, which add up to no more than the
 * machine's, and sets the unattributed rest. Without the machine's bytes, they become unknown.
 */
void sample_estimate_bytes(struct record *sample, double bytes_per_event);
