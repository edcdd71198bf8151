/* Why the kernel refuses an event, and how to get permission. */
#pragma once

#include <stdbool.h>

#include "base/diag.h"

bool in_container(const char *root);

/* Explains in `diag` why perf_event_open(2) failed with `error` for the event called `what`. */
void diagnose_perf_error(const char *root, const char *what, int error, struct diag *diag);
