/* Where Kubernetes, Docker and Podman write down the names of their containers. */
#pragma once

#include "base/id_map.h"

/* To initialize this struct, zero it and set `root`. */
struct container_files {
	const char *root;
	struct id_map listings; /* those that list many containers are read once for all of them */
};

/* Each gives NULL if the files have no name. Neither opens a manager's socket. */
const char *container_files_container(struct container_files *files, const char *cgroup,
				      const char *id);
const char *container_files_pod(struct container_files *files, const char *uid);

/* Frees the names given so far, so that the next call sees what the files hold by then. */
void container_files_forget(struct container_files *files);
