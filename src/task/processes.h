/* Follows processes through forks, execs and exits, and adds up their samples. */
#pragma once

#include "model/record.h"
#include "task/cgroups.h"
#include "task/samples.h"
#include "task/targets.h"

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

void processes_add(struct processes *processes, const struct ring_entry *entry);

/* The name of the process, or "" if it is unknown. */
const char *processes_name(const struct processes *processes, uint32_t pid);

/*
 * Ends the interval, and adds its rows to `sample` unless that is NULL. Their bytes are still
 * counts of events. Returns the counts of lost samples and of throttling.
 */
struct attribution processes_take(struct processes *processes, struct record *sample);
void processes_free(struct processes *processes);
