/* How long each CPU has been idle, from /proc/stat. */
#pragma once

#include <stdint.h>

#include "machine/cpu.h"

struct cpu_times {
	int64_t taken_ns;
	struct cpu_list cpus; /* the CPUs that were online */
	double *idle_seconds; /* by CPU; the caller frees it */
};

struct cpu_times cpu_times_read(void);

/* The seconds for which the CPU was busy between two readings; 0 if it was offline at either. */
double cpu_times_busy(const struct cpu_times *before, const struct cpu_times *after, int cpu);
