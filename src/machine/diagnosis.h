/* Why this machine cannot be measured, and what to do about it. */
#pragma once

#include "base/diag.h"
#include "machine/machine.h"

/* No description fits the machine's PMUs. Its plan has the platform that names the CPU, if any. */
void diagnose_no_counters(const struct machine *machine, struct diag *diag);

/* A family could not be planned, as `diag` says. Names the kernel instead, if that is too old. */
void diagnose_unplanned(const struct machine *machine, struct diag *diag);

/* Fails unless it is safe and permitted to go on to MCHBAR and /dev/mem. */
int diagnose_mmio(const struct machine *machine, struct diag *diag);
