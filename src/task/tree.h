/* The processes that are running now, and which of them descend from those that --pid names. */
#pragma once

#include "task/targets.h"

struct tree_entry {
	uint32_t pid, parent;
	/* The pid of this process or its nearest ancestor that --pid names; or 0. */
	uint32_t chosen;
	char name[64]; /* the kernel keeps 15 bytes, and more for its own threads */
};

struct process_tree {
	struct tree_entry *entries; /* in the order of their pids; the caller frees them */
	size_t count;
};

/* Fills in all but `chosen`. Returns false if there is no such process. */
bool process_describe(uint32_t pid, struct tree_entry *entry);

/* False once the process has begun to exit, which is some time before its ring entry says so. */
bool process_is_alive(uint32_t pid);

/* The CPU time that all its threads have used so far; NAN if there is no such process. */
double process_cpu_seconds(uint32_t pid);

/* `targets` may be NULL. */
struct process_tree process_tree_read(const struct targets *targets);
