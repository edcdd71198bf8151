/* Why counting fails, and the remedy. */
#pragma once

#include <stdbool.h>

#include "base/diag.h"
#include "machine/machine.h"

/* Why the kernel refuses an event, and how to get permission. */

/* Explains in `diag` why perf_event_open(2) failed with `error` for the event called `what`. */
void diagnose_perf_error(const char *root, const char *what, int error, struct diag *diag);

/* Why this machine cannot be measured, and what to do about it. */

/*
 * Explains why no description fits the machine's PMUs. The machine's plan must have the platform
 * that lists this CPU, if there is one.
 */
void diagnose_no_counters(const struct machine *machine, struct diag *diag);

/*
 * Call this after planning a family has failed. If an old kernel is the likely cause, it replaces
 * the message in `diag` with one that says so.
 */
void diagnose_unplanned(const struct machine *machine, struct diag *diag);

/* Fails unless it is safe and permitted to go on to MCHBAR and /dev/mem. */
int diagnose_mmio(const struct machine *machine, struct diag *diag);
