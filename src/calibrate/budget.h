/* How much memory the calibration load needs, and how much it may have. */
#pragma once

#include <stdint.h>

#include "machine/cpu.h"

/* The caches from level 2 up that serve these CPUs, each counted once. */
int64_t budget_cache_bytes(const char *root, const struct cpu_list *cpus);

/* The least of MemAvailable and the room under each of this process's cgroup limits, or -1. */
int64_t budget_available_bytes(const char *root);

/* What is free on a NUMA node, or only caches files. */
int64_t budget_node_bytes(const char *root, int node);

/* Far more than the caches, but at most a quarter of what is available. */
int64_t budget_buffer_bytes(int64_t cache_bytes, int64_t available_bytes);
