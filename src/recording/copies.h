/* Tells whether a file only repeats samples of other files, as an excerpt saved among them does. */
#pragma once

#include "recording/index.h"

/* Samples are the same if they have the same run and elapsed time, whatever the clock showed. */
bool index_is_copy(const struct index *indexes, size_t count, size_t which);
