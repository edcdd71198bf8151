/*
 * The innermost work of the probe, of the check and of --calibrate. The tests' emulated boards link
 * their own versions.
 */
#pragma once

#include <stddef.h>

/* The bytes that each call reads, copies or writes. Callers check the clock between calls. */
#define STEP_BYTES ((size_t)1 << 20)

/* The first reads as fast as a core can, and the second as an ordinary program does. */
void loops_read(const void *from);
void loops_read_in_order(const void *from);

void loops_copy(void *to, const void *from);

/* Writes without first reading, where the CPU has streaming stores. */
void loops_write(void *to);
