/* Placing threads on CPUs, and their memory on NUMA nodes. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <sys/types.h>

#include "machine/cpu.h"

/* The CPUs that this process may run on. */
int affinity_allowed_cpus(struct cpu_list *cpus, struct diag *diag);

/* Whether a thread may run on any of these CPUs. False if it is gone. */
bool affinity_may_run_on(pid_t thread, const struct cpu_list *cpus);

/* Starts a thread that stays on this CPU, and that takes no signals. */
int affinity_start_thread(pthread_t *thread, int cpu, void *(*run)(void *), void *argument,
			  struct diag *diag);

/* Confines the calling thread to this CPU. Returns false if it is offline or not allowed. */
bool affinity_pin(int cpu);

/* Lets the calling thread run on these CPUs again. */
void affinity_allow(const struct cpu_list *cpus);

/* The NUMA node of the page at this address, or `fallback` if the kernel does not say. */
int affinity_node_of(const void *address, int fallback);

/*
 * Asks for the pages of an untouched mapping to be on this node. Errors are not reported: check
 * where the pages are afterwards.
 */
void affinity_bind(void *mapping, size_t size, int node);
