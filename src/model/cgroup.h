/*
 * Works out which container, job or unit a cgroup path belongs to, and adds up processes by cgroup.
 */
#pragma once

#include "model/record.h"

/* The strings are temporary text, or point to the caller's path. */
struct cgroup_owner {
	const char *name; /* of the container, pod, guest, job or unit, as far as the path tells */
	const char *path; /* the path of the row in which the cgroup is counted */
	const char *whole_path;	  /* the path of the enclosing pod or system container, or NULL */
	const char *container_id; /* or NULL */
	const char *pod_uid;	  /* or NULL */
	const char *machine;	  /* the name of the enclosing system container, or NULL */
	bool takes_in_all;	  /* the row also includes the cgroups below `path` */
	bool has_readable_path;
};

struct cgroup_owner cgroup_owner(const char *path);

/* Whether the path is `top`, or lies below it. Either may be NULL, which gives false. */
bool cgroup_is_within(const char *path, const char *top);

/* Whether a process in the cgroup `path` counts in the owner's row. `path` may be NULL. */
bool cgroup_owner_has(const struct cgroup_owner *owner, const char *path);

/* The name that the record has for an owner's path, or else the one that the path tells. */
const char *cgroup_name(const struct record *record, const char *owners_path);

/* What to call a process's cgroup: the path, or the name in the record if that is more readable. */
const char *cgroup_label(const struct record *record, const char *path);

/* Appends a row for each cgroup of the sample's processes. */
void sample_add_cgroups(struct record *sample);
