/*
 * Finds samples that occur in several files of a directory, as when an excerpt was saved among its
 * originals. Samples are the same if they have the same run and elapsed time, whatever the wall
 * clock showed.
 */
#pragma once

#include "recording/volumes.h"

/* Whether file `which` has only samples that the other files also have, in as much detail. */
bool volume_is_copy(const struct volumes *volumes, size_t which);

/*
 * Records in each volume which of its samples another volume will supply, because that volume has
 * more detail or comes earlier.
 */
void copies_assign(struct volumes *volumes);

enum repeated { REPEATS_NOTHING, REPEATS_PART, REPEATS_ALL };

/* How much of this record is supplied by another volume. */
enum repeated copies_repeated(const struct volume *volume, const struct record *record);
