/* The cgroups of tasks, as samples and /proc give them. A zeroed struct knows none. */
#pragma once

#include <stddef.h>

#include "base/memory.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

enum { ROOT_CGROUP_ID = 1 };

struct cgroups {
	struct id_map paths;
	/* Each is added only when it is needed, since a cgroup becomes threaded after it is
	 * created. */
	struct id_map domains;
	bool scanned;	/* the hierarchy was scanned in this interval */
	unsigned added; /* how many paths were added other than by a scan */
};

/* False for version 1 and for a hybrid, where a task is in a cgroup of each hierarchy. */
bool cgroups_are_unified(void);

/* The cgroup's directory in the first hierarchy that has it, as temporary text; or NULL. */
const char *cgroup_directory(const char *path);

void cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path);

/* Returns "" if the cgroup is gone, or lies outside this mount namespace's view. */
const char *cgroups_path(struct cgroups *cgroups, uint64_t id);

/*
 * Like cgroups_path(), but for a threaded cgroup it returns the domain: the ancestor that holds the
 * whole process.
 */
const char *cgroups_domain(struct cgroups *cgroups, uint64_t id);

/* The most specific of the paths in the text of /proc/PID/cgroup, or NULL. */
const char *cgroup_in_listing(const char *listing);

/* The domain cgroup of a running process, as temporary text; or NULL. */
const char *cgroup_of_process(uint32_t pid);

void cgroups_end_interval(struct cgroups *cgroups);
void cgroups_free(struct cgroups *cgroups);
