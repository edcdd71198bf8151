/* The load's innermost work. The emulated boards link their own in its place. */
#pragma once

#include <stddef.h>

/* What each call covers: the work between two looks at the clock. */
#define STEP_BYTES ((size_t)1 << 20)

void loops_read(const void *from);
void loops_copy(void *to, const void *from);
