/* The paths of the cgroups that samples name by id. A zeroed struct knows none. */
#pragma once

#include <stddef.h>

#include "base/table.h"

struct cgroups {
	struct table paths;
	bool scanned;	/* in this interval */
	unsigned added; /* other than by a scan */
};

/* The directory of the hierarchy that samples speak of: the one with the perf_event controller. */
const char *cgroups_hierarchy(void);

void cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path);

/* Returns "" if the cgroup is gone, or lies outside this mount namespace's view. */
const char *cgroups_path(struct cgroups *cgroups, uint64_t id);

/* Replaces `path` with a live process's in the unified hierarchy, if there is one. */
void cgroup_of_process(uint32_t pid, char **path);

void cgroups_end_interval(struct cgroups *cgroups);
void cgroups_free(struct cgroups *cgroups);
