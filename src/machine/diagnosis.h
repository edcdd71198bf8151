/* Why this machine cannot be measured, and what to do about it. */
#pragma once

#include "base/diag.h"
#include "machine/platform/platform.h"
#include "machine/sysfs.h"

/* No description fits the machine's `pmus`. `known` is the one that names its CPU, if any. */
void diagnose_no_counters(const char *root, const struct cpu_identity *cpu,
			  const struct platform *known, const struct name_list *pmus,
			  struct diag *diag);

/* perf_event_open(2) failed with `error` for the event called `what`. */
void diagnose_perf_error(const char *root, const char *what, int error, struct diag *diag);

/* Fails unless it is safe and permitted to go on to MCHBAR and /dev/mem. */
int diagnose_mmio(const char *root, const struct cpu_identity *cpu, const struct platform *known,
		  struct diag *diag);
