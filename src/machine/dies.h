/*
 * The dies of a machine. A die here is a set of CPUs that share a last-level cache, in a socket
 * that has several such caches.
 */
#pragma once

#include <stddef.h>

#include "machine/cpu.h"

struct die {
	int id; /* the id of the cache */
	int socket;
	struct cpu_list cpus;
};

struct dies {
	struct die *items; /* the caller frees them */
	size_t count;
};

/*
 * Finds the dies of the online CPUs. There are none if each socket has only one last-level cache.
 */
struct dies dies_find(const char *root);

/* How many last-level caches a socket's online CPUs have. It is 0 if that is unknown. */
size_t dies_count_in(const char *root, int socket);

/* The id of the level 3 cache of a CPU, or -1. `cpus`, unless NULL, gets those that share it. */
int last_cache_of(const char *root, int cpu, struct cpu_list *cpus);
