/* How much memory a known load needs, and how much it may have. */
#pragma once

#include <stdint.h>

#include "machine/cpu.h"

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
