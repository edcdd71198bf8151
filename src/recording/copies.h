/*
 * Finds the samples that several files of a directory have, as when an excerpt was saved among its
 * originals. Samples are the same if they have the same run and elapsed time, whatever the clock
 * showed.
 */
#pragma once

#include "recording/index.h"

/* Whether the file has nothing but such samples, and the others have those in as much detail. */
bool index_is_copy(const struct index *indexes, size_t count, size_t which);

/* Notes in each volume the samples that another one is to give, since it is richer or earlier. */
void copies_assign(struct volumes *volumes, const struct index *indexes);

enum repeated { REPEATS_NOTHING, REPEATS_PART, REPEATS_ALL };

/* How much of this record of the volume another one gives. */
enum repeated copies_repeated(const struct volume *volume, const struct record *record);
