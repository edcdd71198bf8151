/* Rows that come and go, such as processes, in order of how busy they are. */
#pragma once

#include "model/record.h"

#define OTHERS "(others)"

/* The names of the resctrl groups that imctop makes itself. The last two are prefixes. */
#define COMMAND_GROUP "command"
#define PID_GROUP "pid:"
#define CGROUP_GROUP "cgroup:"

/* Whether this is the "(others)" row, which sums everything that has no row of its own. */
bool row_is_others(const struct row *row);

/* For sorting and searching: 0 if both rows, of one scope, stand for the same thing. */
int row_compare_identity(const void *left, const void *right);

/* The record's row that stands for the same thing as this one, or NULL. */
const struct row *record_find_same(const struct record *record, const struct row *row);

/* How busy the row is. Weights can be compared only within one scope. */
int64_t row_weight(const struct row *row);

/* The reads and the writes of a process or a cgroup, as far as they are known. */
double row_traffic_bytes(const struct row *row);

/* The lead of the row's main socket over the other sockets, in the unit of row_weight(). */
double row_socket_lead(const struct row *row);

/* The name to show: the row's name, or a process's command if that is more informative. */
const char *row_title(const struct row *row);

/* A share of at most 1, since a part may be read a moment after its whole. Unknown is NAN. */
double part_of(double part, double whole);

/* The share of a process's or a cgroup's reads that another socket's memory served. */
double row_remote_share(const struct row *row);

/* A copy of the row's identity and names, with all of its figures unknown. */
struct row row_without_figures(const struct row *row);

/* The rate at which `bytes` bytes moved during the record's interval. */
double record_rate_of(const struct record *record, int64_t bytes);

/* The machine's bytes that are among neither the reads nor the writes of any process. */
int64_t record_unexplained_bytes(const struct record *record);

/* Whether any of the record's processes has the figure with this key. */
bool record_has_task_figure(const struct record *record, const char *key);

/*
 * For each process whose remote reads are known, adds its reads to `reads` and its remote reads to
 * `remote`.
 */
void record_add_up_remote_reads(const struct record *record, double *reads, double *remote);

/* Adds a row's figures to those of another. */
void row_absorb(struct row *into, const struct row *part);

/*
 * Copies the name, the command and the user from a later row of the same process, since they may
 * become known only after its first sample. `texts` owns the strings of `row`.
 */
void row_take_newer_names(struct row *row, struct name_list *texts, const struct row *newer);

/* Makes an "(others)" row that starts with the figures of `first`. */
struct row ranking_others(const struct row *first);

/*
 * Sorts the rows from index `first` on, busiest first, and sets their shares. The rows must have
 * one scope. Those beyond the first `most` are added up in an "(others)" row.
 */
void ranking_finish(struct record *record, size_t first, size_t most);

/*
 * Converts the processes' figures from event counts to bytes, and sets the unattributed remainder.
 * The bytes add up to no more than the machine's. If the machine's bytes are unknown, so are the
 * processes'.
 */
void sample_estimate_bytes(struct record *sample, double bytes_per_event);
