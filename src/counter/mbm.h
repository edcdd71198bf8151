/* resctrl's counters of memory bandwidth, which are files: one set for each group and last cache.
 */
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "machine/machine.h"

#define RESCTRL "/sys/fs/resctrl"

#define MBM_CEILING 2e12 /* bytes per second, which is more than any last cache moves */

#define MBM_CLUSTERS                                                                         \
	"This kernel does not know sub-NUMA clusters, so resctrl's bytes may be wrong by a " \
	"factor. Upgrade to Linux 6.11 or later."

enum mbm_event { MBM_TOTAL, MBM_LOCAL, MBM_EVENTS };

/* The ids of the last caches that count bytes. There are none unless resctrl is mounted. */
struct mbm_domains {
	unsigned *ids;
	size_t count;
};

struct mbm_domains mbm_find_domains(const char *root);

/* The id of the socket that has this last cache. */
int mbm_socket_of(const char *root, unsigned domain);

/* Whether a last cache has several NUMA nodes, and the kernel does not allow for that. */
bool mbm_ignores_clusters(const struct machine *machine);

/* Whether the local count leaves out local traffic that the total has, as AMD's does by default. */
bool mbm_local_is_incomplete(const char *root);

/* Groups are named by their directory below the mount, with a slash in front: "" is the root's. */
struct name_list mbm_control_groups(const char *root);

/* Adds the monitor groups of a control group to the list. */
void mbm_add_monitor_groups(const char *root, const char *control, struct name_list *groups);

/* What to call a group: its own directory, behind that of its control group if it has one. */
const char *mbm_group_name(const char *directory);

/* Whether one of the groups has no count there. The kernel then omits it from its parent's. */
bool mbm_lacks_monitor_group(const char *root, const struct name_list *monitors, unsigned domain);

struct mbm_counter {
	int64_t last;
	int64_t fall;	   /* by how much it last went backwards */
	int readings_left; /* in which a step as large as that is taken for its undoing */
};

/* A group's counters: MBM_EVENTS for each domain. */
struct mbm_group {
	char *directory;
	struct mbm_counter *counters;
	bool seen;
};

/* It starts zeroed. */
struct mbm_memory {
	struct mbm_group *groups;
	size_t count;
};

/* The counters of a group. Those of a new one last read `initial`. */
struct mbm_counter *mbm_recall(struct mbm_memory *memory, const char *directory, size_t domains,
			       int64_t initial);

/* Forgets the groups that were not recalled since the last call. Returns whether there were any. */
bool mbm_forget_unseen(struct mbm_memory *memory);
void mbm_memory_free(struct mbm_memory *memory);

enum { MBM_CAME_BACK = -2 };

/*
 * Reads a counter, and returns the bytes since its last reading. They are UNKNOWN if either reading
 * is no number, or if it has fallen; and MBM_CAME_BACK if they may only make up for a fall.
 * A fall is soon forgotten, unless the group `is_incomplete`, as mbm_lacks_monitor_group() tells.
 */
int64_t mbm_advance(const char *root, const char *group, unsigned domain, enum mbm_event event,
		    bool is_incomplete, struct mbm_counter *counter);
