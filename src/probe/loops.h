/* The innermost work of the probe and of --calibrate. The emulated boards link their own. */
#pragma once

#include <stddef.h>

/* What each call covers: the work between two looks at the clock. */
#define STEP_BYTES ((size_t)1 << 20)

/* The first reads as fast as a core can, and the second as an ordinary program does. */
void loops_read(const void *from);
void loops_read_in_order(const void *from);

void loops_copy(void *to, const void *from);
