/* The names of containers. */
#pragma once

#include "base/memory.h"
#include "model/record.h"

/* Where Kubernetes, Docker and Podman write down the names of their containers. */

/* To initialize this struct, zero it and set `root`. */
struct container_files {
	const char *root;
	struct id_map listings; /* those that list many containers are read once for all of them */
};

/* The names of containers and pods, from the files that their managers keep. */

/* To initialize this struct, zero it and set `files.root`. */
struct containers {
	struct container_files files;
	struct id_map by_path;
	uint64_t interval;
};

/*
 * Renames the sample's cgroups that are containers or pods. One whose name cannot be found gets its
 * busiest program beside its short id.
 */
void containers_name(struct containers *containers, struct record *sample);
void containers_free(struct containers *containers);
