/* A known memory load: a thread on each CPU, streaming through a buffer of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "machine/cpu.h"

enum load_task {
	LOAD_FILL, /* first, so that each buffer lands on its thread's NUMA node */
	LOAD_READ,
	LOAD_COPY,
};

struct load_round {
	int64_t bytes; /* filled, read or copied; 0 once filling is complete */
	double seconds;
};

struct load;

/* Shares out at most `bytes`. Returns NULL on failure. */
struct load *load_new(const struct cpu_list *cpus, int64_t bytes, struct diag *diag);
void load_free(struct load *load);

size_t load_threads(const struct load *load);
int64_t load_bytes(const struct load *load);

/* Works for about `ns`, from where the last round stopped. */
int load_run(struct load *load, enum load_task task, int64_t ns, struct load_round *round,
	     struct diag *diag);

/* The CPUs that this process may run on. */
int load_allowed_cpus(struct cpu_list *cpus, struct diag *diag);
