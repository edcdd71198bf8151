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

struct load_order {
	enum load_task task;
	int64_t ns;
	const struct cpu_list *cpus; /* that work; NULL for all */
	double pace;		     /* the bytes per second of each, or 0 for all that it can */
	bool chases;		     /* the first CPU times the probe's chain instead */
};

struct load_round {
	int64_t bytes; /* filled, read or copied; 0 once filling is complete */
	double seconds;
	double cpu_share;	/* of the time in which its threads could have run */
	double latency_seconds; /* by that chain; NAN if it gave no figure */
};

struct load;

/* Shares out at most `bytes`. Returns NULL on failure. */
struct load *load_new(const struct cpu_list *cpus, int64_t bytes, struct diag *diag);
void load_free(struct load *load);

size_t load_threads(const struct load *load);

/* The size of these CPUs' buffers. */
int64_t load_bytes(const struct load *load, const struct cpu_list *cpus);

/* Before filling: their pages are to come from this NUMA node, at its page cache's cost. */
void load_bind(struct load *load, const struct cpu_list *cpus, int node);

/* After filling: the share of their pages that the kernel says are on another node. */
double load_share_elsewhere(const struct load *load, const struct cpu_list *cpus, int node);

/* Works for about that long, from where the last round stopped. */
int load_run(struct load *load, struct load_order order, struct load_round *round,
	     struct diag *diag);

/* What these CPUs moved in the last round. */
int64_t load_moved_by(const struct load *load, const struct cpu_list *cpus);
