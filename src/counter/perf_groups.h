/* Counting through the kernel: one group per PMU and die, and one read() per group. */
#pragma once

#include "counter/backend.h"

/* Returns NULL on failure. The plan must outlive the counters. */
struct counters *perf_groups_open(const struct plan *plan, struct diag *diag);

/*
 * Fails if opening would fail for lack of permission or file descriptors. Uses no hardware counter.
 */
int perf_groups_check(const struct plan *plan, struct diag *diag);
