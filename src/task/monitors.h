/* Monitor groups of our own in resctrl, for the COMMAND and for each --pid and --cgroup. */
#pragma once

#include <sys/types.h>

#include "task/targets.h"
#include "task/threads.h"

/* A monitor group belongs to one control group, so a target has one in each that it has tasks in.
 */
struct monitor {
	char *directory; /* as mbm.h names groups */
	/* A locked descriptor, which tells other copies of imctop that the group is in use. */
	int lock;
};

struct target {
	char *name;		  /* for the row: command, pid:PID or cgroup:PATH */
	struct threads processes; /* those that were running at the start, and still are */
	char *cgroup;		  /* or NULL */
	struct monitor *monitors;
	size_t monitor_count;
	char *problem; /* why some of its threads are not in its groups, or NULL */
};

/* There are no targets if we may not write to resctrl. */
struct monitors {
	struct target *targets;
	size_t count;
	int mount;
};

/*
 * Also removes the groups left by copies of imctop that were killed. `command` is as in a
 * machine_request.
 */
void monitors_open(struct monitors *monitors, const char *root, const struct targets *chosen,
		   pid_t command);

/* Moves new threads into the groups, and moves out those that have left their cgroup. */
void monitors_follow(struct monitors *monitors);

/* Removes the groups. */
void monitors_close(struct monitors *monitors);
