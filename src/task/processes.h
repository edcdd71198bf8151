/* Follows processes through forks, execs and exits, and adds up their samples. */
#pragma once

#include "model/record.h"
#include "task/cgroups.h"
#include "task/entry.h"
#include "task/targets.h"

/* A zeroed struct knows no process. */
struct processes {
	const struct targets *targets; /* NULL, or whom alone to give rows */
	struct table by_pid;
	struct cgroups cgroups;
	bool kernel_hides_cgroups; /* its samples name the root for a task that is elsewhere */
	struct record interval;	   /* its rows so far, and its lost samples */
};

/* Learns the names of those that are running now, in case one exits before it is sampled. */
void processes_scan(struct processes *processes);

void processes_add(struct processes *processes, const struct ring_entry *entry);

/* "" if unknown. */
const char *processes_name(const struct processes *processes, uint32_t pid);

/* Ends the interval, and adds its rows to `sample` unless that is NULL. Returns what was lost. */
struct attribution processes_take(struct processes *processes, struct record *sample);
void processes_free(struct processes *processes);
