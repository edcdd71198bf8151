/* The NUMA nodes that have CPUs. */
#pragma once

#include <stddef.h>

#include "machine/cpu.h"

struct numa_node {
	int id;
	int socket;
	struct cpu_list cpus;
	bool has_memory;
};

/* The list is empty if the kernel's nodes do not reflect the hardware, as with numa=fake. */
struct numa {
	struct numa_node *nodes; /* in the order of their ids */
	size_t count;
	bool has_offline_node; /* such a node is not listed, since its socket is unknown */
	bool has_other_memory; /* a node that never had CPUs: CXL, HBM or a GPU's */
};

void numa_load(struct numa *numa, const char *root);
void numa_free(struct numa *numa);

size_t numa_count_in(const struct numa *numa, int socket);

/* The socket's node of this rank, counting from 0; or NULL. */
const struct numa_node *numa_nth(const struct numa *numa, int socket, size_t rank);
