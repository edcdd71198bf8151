/* The CPUs and the memory that imctop's own threads may use. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "machine/cpu.h"

/* Placing threads on CPUs, and their memory on NUMA nodes. */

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

/* How much memory a known load needs, and how much it may have. */

/* The total size of the caches, from level 2 up, that these CPUs use. Each is counted once. */
int64_t budget_cache_bytes(const char *root, const struct cpu_list *cpus);

/*
 * The smallest of MemAvailable and the room under each cgroup limit of this process; -1 if
 * MemAvailable cannot be read. The page cache counts as room.
 */
int64_t budget_available_bytes(const char *root);

/* Whether a NUMA node has the room for binding so many bytes to it. */
bool budget_may_bind(const char *root, int node, int64_t bytes);

/* The most that any load may take: a quarter of the available memory. */
int64_t budget_spare_bytes(int64_t available_bytes);

/* The total size for a calibration's buffers: far more than the caches, if that can be spared. */
int64_t budget_buffer_bytes(int64_t cache_bytes, int64_t available_bytes);
