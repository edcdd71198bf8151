/* Checks the counters and the cores' event that nobody has confirmed, before they are believed. */
#pragma once

#include "source/counting.h"

/* All checks together may take this long. Unmapping and a last window still fit in 0.5 s. */
#define CHECKING_NS (450 * NS_PER_MS)

/*
 * Checks whatever of an open `counting` is unconfirmed and has no finding yet, and notes the
 * findings. Returns true if it refuted the counters in use, which must then be chosen again.
 */
bool checking_refutes(struct counting *counting, int64_t deadline_ns);
