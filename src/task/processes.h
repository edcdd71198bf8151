/* The samples of each process. */
#pragma once

#include "machine/plan.h"
#include "model/record.h"
#include "model/row.h"
#include "task/cgroups.h"
#include "task/procfs.h"
#include "task/ring.h"

/* One process's samples, added up by role and by socket. */

/* What is needed to turn samples into a row. */
struct sample_weights {
	const struct plan *plan;	    /* for its sockets; NULL if the event is no traffic */
	double remote_weight, write_weight; /* as in a sampler_coverage */
	bool has_remote;
	enum stall_kind stall_kind; /* the kind that the rows get */
};

/* A zeroed struct is empty. Its owner frees `sockets`. */
struct task_samples {
	int64_t events, writes;	     /* all but `sockets` restart with each row */
	int64_t cycles[STALL_KINDS]; /* samples, in the order of struct cycles */
	uint64_t count;
	struct vote socket, running_socket; /* by its traffic, and by its cycles */
	struct socket_samples *sockets;
	size_t socket_count;
};

void task_samples_add(struct task_samples *samples, const struct ring_entry *entry);

/*
 * Sets a row's figures, with counts of events in place of bytes, and begins the next row. `pool` is
 * shared by the processes of one cgroup that have too few samples for a remote share of their own.
 */
void task_samples_take(struct task_samples *samples, struct task_samples *pool,
		       const struct sample_weights *weights, struct row *row);

/* Follows processes through forks, execs and exits, and adds up their samples. */

/* A zeroed struct knows no process, and gives every process a row. */
struct processes {
	struct sample_weights weights; /* the caller keeps them up to date */
	const struct targets *targets; /* only these get rows; NULL for all */
	struct id_map by_pid, pools, user_names;
	struct cgroups cgroups;
	bool has_hierarchies; /* cgroup version 1 has several, and samples name at most one */
	bool has_own_pids, has_own_cgroups; /* imctop is in its own namespace of that kind */
	bool kernel_hides_cgroups; /* its samples name the root for a task that is elsewhere */
	bool has_sampled_cgroups;  /* some sample has named a cgroup other than the root */
	struct name_list ended;	   /* a warning for each --pid that has ended */
	struct record interval;	   /* its rows so far, and its lost samples */
};

/*
 * Only the targets will get rows. If there are none, only `command` will, or every process if that
 * is -1. Without a command, this also reads the names of the running processes, in case one exits
 * before its samples are handled.
 */
void processes_start(struct processes *processes, const struct targets *targets, pid_t command);

/* Returns false for a sample that can be in no row. */
bool processes_add(struct processes *processes, const struct ring_entry *entry);

/* The name of the process, or "" if it is unknown. */
const char *processes_name(const struct processes *processes, uint32_t pid);

/*
 * Ends the interval, and adds its rows to `sample` unless that is NULL. Their bytes are still
 * counts of events. Returns the counts of lost samples and of throttling.
 */
struct attribution processes_take(struct processes *processes, struct record *sample);
void processes_free(struct processes *processes);
