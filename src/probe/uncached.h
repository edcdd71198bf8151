/*
 * Reads and writes that no cache serves, for the check of the counters. The tests' emulated boards
 * link their own versions.
 */
#pragma once

#include "model/row.h"
#include "probe/loops.h"

#define UNCACHED_STEP_BYTES (4 * STEP_BYTES)

/* False if flushing the caches has no effect here, as under an emulator. Writes to the step. */
bool uncached_is_possible(char *step);

/* Reads or writes one step, and leaves none of it in a cache. The first call must write. */
void uncached_move(char *step, enum direction direction);
