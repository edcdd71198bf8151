/* The names of containers and pods, from the files that their managers keep. */
#pragma once

#include "model/record.h"
#include "task/container_files.h"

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
