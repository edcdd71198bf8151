/*
 * Where indexes are kept: in a directory .index beside their file if there is one that can be
 * written, and otherwise in the user's cache. Nothing here can fail, since an index can be made
 * again.
 */
#pragma once

#include "recording/volumes.h"

/*
 * Identifies the file's present state, or gives 0 if nothing can. Take it before the file is read,
 * so that a change in the meantime makes the index stale.
 */
uint64_t cache_stamp(const struct volume *volume);

/* Returns false, and leaves the index zeroed, unless there is one for the file as it is now. */
bool cache_load(const struct volume *volume, struct index *index);
void cache_store(const struct volume *volume, const struct index *index);
