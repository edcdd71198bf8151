/* The names of containers. */
#pragma once

#include "base/memory.h"
#include "model/record.h"

/*
 * The names of containers and pods, from the files that Kubernetes, Docker and Podman keep. To
 * initialize this struct, zero it and set `root`.
 */
struct containers {
	const char *root;
	struct id_map listed; /* a file that lists many containers is read once for all of them */
	struct id_map by_path;
	uint64_t interval;
};

/* Renames the sample's cgroups that are containers or pods. */
void containers_name(struct containers *containers, struct record *sample);
void containers_free(struct containers *containers);
