/* How the CPUs are grouped: in NUMA nodes, by their last-level caches, and by their kinds. */
#pragma once

#include "machine/cpu.h"

struct numa_node {
	int id;
	int socket;
	struct cpu_list cpus;
	bool has_memory;
};

/* The nodes that have CPUs, or none if they do not reflect the hardware, as with numa=fake. */
struct numa {
	struct numa_node *nodes; /* in the order of their ids */
	size_t count;
	bool has_offline_node; /* such a node is not listed, since its socket is unknown */
	bool has_other_memory; /* a node that never had CPUs: CXL, HBM or a GPU's */
};

/* A set of online CPUs that share a last-level cache. */
struct die {
	int id; /* the id of the cache */
	int socket;
	struct cpu_list cpus;
};

struct dies {
	struct die *items;
	size_t count;
};

enum { MOST_CORE_KINDS = 4 };

/* The kinds of core of a hybrid CPU, such as large and small ones. */
struct core_kinds {
	struct cpu_list cpus[MOST_CORE_KINDS];
	size_t count; /* 0 unless there are several */
};

struct topology {
	struct numa numa;
	struct dies caches;
	struct dies dies; /* the same, or none if no socket has several */
	struct core_kinds kinds;
	bool is_read;
};

/*
 * This machine's topology, for the root "", is read once and lasts. That of a --sysroot lasts until
 * the next call for one.
 */
const struct topology *topology_of(const char *root);

size_t dies_count_in(const struct dies *dies, int socket);
size_t numa_count_in(const struct numa *numa, int socket);

/* The socket's node of this rank, counting from 0; or NULL. */
const struct numa_node *numa_nth(const struct numa *numa, int socket, size_t rank);
