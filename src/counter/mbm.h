/* resctrl's counters of memory bandwidth, which are files: one set for each group and last cache.
 */
#pragma once

#include <stdint.h>

#include "base/names.h"

#define RESCTRL "/sys/fs/resctrl"

enum mbm_event { MBM_TOTAL, MBM_LOCAL, MBM_EVENTS };

/* The ids of the last caches that count bytes. There are none unless resctrl is mounted. */
struct mbm_domains {
	unsigned *ids;
	size_t count;
};

struct mbm_domains mbm_find_domains(const char *root);

/* Groups are named by their directory below the mount, with a slash in front: "" is the root's. */
struct name_list mbm_control_groups(const char *root);

/* Adds the monitor groups of a control group to the list. */
void mbm_add_monitor_groups(const char *root, const char *control, struct name_list *groups);

/* What a group's counters last read: MBM_EVENTS for each domain. */
struct mbm_group {
	char *directory;
	int64_t *last;
	bool seen;
};

/* It starts zeroed. */
struct mbm_memory {
	struct mbm_group *groups;
	size_t count;
};

/* The last readings of a group. A new one has `initial` for all of them. */
int64_t *mbm_recall(struct mbm_memory *memory, const char *directory, size_t domains,
		    int64_t initial);

/* Forgets the groups that were not recalled since the last call. Returns whether there were any. */
bool mbm_forget_unseen(struct mbm_memory *memory);
void mbm_memory_free(struct mbm_memory *memory);

/*
 * Reads a counter into `last`, and returns the bytes since. Both are UNKNOWN if the file holds no
 * number; so is the result if `last` was, or the counter has fallen.
 */
int64_t mbm_advance(const char *root, const char *group, unsigned domain, enum mbm_event event,
		    int64_t *last);
