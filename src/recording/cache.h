/*
 * Where indexes are kept: in the user's cache directory, and by a recorder in .index beside its
 * files. Nothing here can fail: without a usable cache, the index is built again.
 */
#pragma once

#include <sys/stat.h>

#include "recording/index.h"

/* Where a file's index is kept, and the state of the file that it must belong to. */
struct cache_entry {
	char *path;	   /* where it is stored; NULL if it is not to be kept */
	char *spare_path;  /* where a replay may also find the recorder's index, or NULL */
	bool is_recorders; /* `path` is in .index */
	struct stat status;
	uint64_t stamp; /* 0 if the file changed too recently for its timestamps to identify it */
	uint64_t gzip_trailer;
};

/* The .index directory beside this file, or NULL if there is none that may be used. */
const char *cache_beside(const char *path);

/* Take the status before the file is read, so that a change in the meantime makes the entry stale.
 */
void cache_entry_open(struct cache_entry *entry, const struct volume *volume,
		      const struct stat *status, bool is_recorders);
void cache_entry_close(struct cache_entry *entry);

enum cached {
	CACHED_NOTHING, /* the index is left zeroed */
	CACHED_START,	/* may match the file or a prefix of it; the CRC will tell */
	CACHED_WHOLE,
};

enum cached cache_load(const struct cache_entry *entry, const struct volume *volume,
		       bool needs_blocks, struct index *index);

/* Makes the directory if need be, and returns whether an index can be written there. */
bool cache_can_store(const struct cache_entry *entry);
void cache_store(const struct cache_entry *entry, const struct index *index);
