/* A known memory load: a thread on each CPU, each with a buffer on its own NUMA node. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "machine/cpu.h"

enum load_task {
	LOAD_FILL, /* first, so that each buffer lands on its thread's NUMA node */
	LOAD_READ,
	LOAD_READ_IN_ORDER, /* as an ordinary program does, and not as fast as a core can */
	LOAD_COPY,
	LOAD_WRITE, /* with streaming stores */
};

struct load_order {
	enum load_task task;
	int64_t ns;
	const struct cpu_list *cpus; /* the CPUs that do the task; NULL for all */
	double pace;		     /* the bytes per second of each thread, or 0 for no limit */
	/* The first of these CPUs measures latency by pointer chasing; or NULL. */
	const struct cpu_list *chaser;
	/*
	 * The threads divide the buffers of these CPUs among themselves. If this is NULL, they
	 * divide those of their own node. If only a few threads run, their own buffers might fit in
	 * a cache.
	 */
	const struct cpu_list *memory;
};

struct load_round {
	int64_t bytes; /* filled, read, copied or written; 0 once filling is complete */
	double seconds;
	double cpu_share;	/* the threads' CPU time, as a share of what they could have had */
	double latency_seconds; /* measured by the order's `chaser`; NAN if there is no result */
};

struct load;

/*
 * Allocates at most `bytes`, divided equally among the CPUs. Returns NULL on failure. Later
 * failures are explained in `diag` too.
 */
struct load *load_new(const struct cpu_list *cpus, int64_t bytes, struct diag *diag);
void load_free(struct load *load);

/* The size of these CPUs' buffers. */
int64_t load_bytes(const struct load *load, const struct cpu_list *cpus);

/* Before filling: says which NUMA node these CPUs are on, and may bind their buffers to it. */
void load_set_node(struct load *load, const struct cpu_list *cpus, int node, bool binds);

/* Stops using the parts of the buffers that are not filled yet. Fails if too little is left. */
int load_end_filling(struct load *load);

/* After filling: the share of these CPUs' pages that the kernel says are on another node. */
double load_share_elsewhere(const struct load *load, const struct cpu_list *cpus, int node);

/* Runs one round of about `order.ns`, continuing where the last round stopped. */
struct load_round load_run(struct load *load, struct load_order order);

/* Whether a thread could not be started. From then on, rounds end at once and move nothing. */
bool load_has_failed(const struct load *load);

/* The bytes that these CPUs moved in the last round. */
int64_t load_moved_by(const struct load *load, const struct cpu_list *cpus);
