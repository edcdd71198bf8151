/*
 * resctrl's memory bandwidth monitoring (MBM). The counters are files, with one set for each group
 * and last-level cache.
 */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "machine/machine.h"

#define RESCTRL "/sys/fs/resctrl"

#define MBM_CEILING 2e12 /* bytes per second; more than any last-level cache can move */

#define MBM_CLUSTERS                                                                         \
	"This kernel does not know sub-NUMA clusters, so resctrl's bytes may be wrong by a " \
	"factor. Upgrade to Linux 6.11 or later."

enum mbm_event { MBM_TOTAL, MBM_LOCAL, MBM_EVENTS };

/* The ids of the last-level caches that count bytes. There are none unless resctrl is mounted. */
struct mbm_domains {
	unsigned *ids;
	size_t count;
};

struct mbm_domains mbm_find_domains(const char *root);

/* The id of the socket that has this last-level cache. */
int mbm_socket_of(const struct machine *machine, unsigned domain);

/* Whether a last-level cache has several NUMA nodes, and the kernel does not allow for that. */
bool mbm_ignores_clusters(const struct machine *machine);

/* Whether the local count leaves out local traffic that the total has, as AMD's does by default. */
bool mbm_local_is_incomplete(const char *root);

/*
 * Lists the control groups. A group is named by its directory below the mount point, with a leading
 * slash. The root group is "".
 */
struct name_list mbm_control_groups(const char *root);

/* Adds the monitor groups of a control group to the list. */
void mbm_add_monitor_groups(const char *root, const char *control, struct name_list *groups);

/*
 * A group's name for display: NAME, or CONTROL/NAME for a monitor group in a control group other
 * than the root.
 */
const char *mbm_group_name(const char *directory);

/*
 * True if one of these monitor groups has no count in this domain. The kernel then leaves that
 * group out of its parent's count.
 */
bool mbm_lacks_monitor_group(const char *root, const struct name_list *monitors, unsigned domain);

struct mbm_counter {
	int64_t last;
	int64_t fall; /* by how much it last went backwards */
	/* For this many more readings, a rise of at least `fall` is taken to undo the fall. */
	int readings_left;
};

/*
 * Finds or adds the counters of a group, which has MBM_EVENTS for each domain. A new group's last
 * readings are set to `initial`. The entries of `memory` need only free().
 */
struct mbm_counter *mbm_recall(struct id_map *memory, const char *directory, size_t domains,
			       int64_t initial);

/* Forgets the groups that were not recalled since the last call. Returns whether there were any. */
bool mbm_forget_unseen(struct id_map *memory);

enum { MBM_CAME_BACK = -2 };

/*
 * Reads a counter, and returns the bytes since its last reading. Returns UNKNOWN if either reading
 * is not a number, or if the counter went backwards. Returns MBM_CAME_BACK if the rise may only
 * undo such a fall. A fall is forgotten after some readings, but not while the group
 * `is_incomplete`; see mbm_lacks_monitor_group().
 */
int64_t mbm_advance(const char *root, const char *group, unsigned domain, enum mbm_event event,
		    bool is_incomplete, struct mbm_counter *counter);
