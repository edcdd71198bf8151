/*
 * Keeps the indexes of large files in the user's cache directory. Nothing here can fail: without
 * a usable cache, the index is built again.
 */
#pragma once

#include "recording/index.h"

/* Where a file's index is kept, and the state of the file that it must belong to. */
struct cache_entry {
	char *path; /* NULL if it is not to be kept */
	char *stamp;
};

/* Call it before the file is read, so that a change in the meantime makes the entry stale. */
void cache_entry_open(struct cache_entry *entry, const struct volume *volume);
void cache_entry_close(struct cache_entry *entry);

bool cache_load(const struct cache_entry *entry, struct index *index);
void cache_store(const struct cache_entry *entry, const struct index *index);
