/* The innermost loops, which move memory. */
#pragma once

#include <stddef.h>

#include "model/row.h"

/*
 * The innermost work of the probe, of the check and of --calibrate. The tests' emulated boards link
 * their own versions.
 */

/* The bytes that each call reads, copies or writes. Callers check the clock between calls. */
#define STEP_BYTES ((size_t)1 << 20)

/* The first reads as fast as a core can, and the second as an ordinary program does. */
void loops_read(const void *from);
void loops_read_in_order(const void *from);

void loops_copy(void *to, const void *from);

/* Writes without first reading, where the CPU has streaming stores. */
void loops_write(void *to);

/*
 * Reads and writes that no cache serves, for the check of the counters. The tests' emulated boards
 * link their own versions.
 */

#define UNCACHED_STEP_BYTES (4 * STEP_BYTES)

/* False if flushing the caches has no effect here, as under an emulator. Writes to the step. */
bool uncached_is_possible(char *step);

/* Reads or writes one step, and leaves none of it in a cache. The first call must write. */
void uncached_move(char *step, enum direction direction);
