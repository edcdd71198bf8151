/* What the paths of cgroups stand for, and the rows that add up their processes. */
#pragma once

#include "model/record.h"

/* All of it is temporary text. */
struct cgroup_owner {
	const char *name; /* of the container, pod, guest, job or unit, as far as the path tells */
	const char *path; /* of the row that it counts in */
	const char *whole_path; /* of the pod or the system container that it is part of, or NULL */
	const char *container_id; /* or NULL */
	const char *pod_uid;	  /* or NULL */
	const char *machine;	  /* the name of the system container that it is in, or NULL */
	bool takes_in_all;	  /* its row has the cgroups below its path too */
	bool has_readable_path;
};

struct cgroup_owner cgroup_owner(const char *path);

/* Whether the path is `top`, or lies below it. Either may be NULL, which gives false. */
bool cgroup_is_within(const char *path, const char *top);

/* Whether a process in the cgroup of this path, which may be NULL, counts in the owner's row. */
bool cgroup_owner_has(const struct cgroup_owner *owner, const char *path);

/* What to call a process's cgroup: the path, or the name in the record if that is more readable. */
const char *cgroup_label(const struct record *record, const char *path);

/* Appends a row for each cgroup of the sample's processes. */
void sample_add_cgroups(struct record *sample);
