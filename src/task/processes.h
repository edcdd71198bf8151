/* Follows processes through forks, execs and exits, and adds up their samples. */
#pragma once

#include "model/record.h"
#include "task/cgroups.h"
#include "task/entry.h"
#include "task/samples.h"
#include "task/targets.h"

/* A zeroed struct knows no process, and gives every process a row. */
struct processes {
	struct sample_weights weights; /* the caller keeps them up to date */
	const struct targets *targets; /* NULL, or whom alone to give rows */
	struct table by_pid, pools, user_names;
	struct cgroups cgroups;
	bool has_hierarchies; /* of cgroup version 1, of which samples name at most one */
	bool has_own_pids, has_own_cgroups; /* namespaces */
	bool kernel_hides_cgroups; /* its samples name the root for a task that is elsewhere */
	bool has_sampled_cgroups;  /* some sample has named another than the root */
	struct name_list ended;	   /* a warning for each --pid that has ended */
	struct record interval;	   /* its rows so far, and its lost samples */
};

/*
 * Only the targets will get rows; or if there are none, the command unless that is -1. This also
 * learns the names of the running processes, in case one exits before it is sampled.
 */
void processes_start(struct processes *processes, const struct targets *targets, pid_t command);

void processes_add(struct processes *processes, const struct ring_entry *entry);

/* "" if unknown. */
const char *processes_name(const struct processes *processes, uint32_t pid);

/*
 * Ends the interval, and adds its rows to `sample` unless that is NULL. Their bytes are still
 * counts of events. Returns what was lost.
 */
struct attribution processes_take(struct processes *processes, struct record *sample);
void processes_free(struct processes *processes);
