/* Where a PMU's counters are read: on one CPU of each die that has a set of them. */
#pragma once

#include <stddef.h>

#include "machine/pmu.h"

struct site {
	int cpu;
	struct cpu_place place;
	/*
	 * 0 if the topology gives the die's id. Otherwise we number the dies in order, and this is
	 * how many the socket had. Two such numbers are comparable only if this count is the same.
	 */
	int numbered_dies;
};

struct sites {
	struct site *items;
	size_t count; /* 0 while all of the PMU's CPUs are offline */
};

/*
 * With `cpu_per_die`, each CPU of the cpumask is a site even if they claim the same die. The caller
 * frees `items`, even after a failure.
 */
int sites_find(struct sites *sites, const struct pmu *pmu, bool cpu_per_die, struct diag *diag);

/* The ids of the machine's sockets, including one whose CPUs are all offline if `has_offline`. */
struct socket_ids {
	int *items; /* in rising order; the caller frees them */
	size_t count;
};

struct socket_ids socket_ids_find(const char *root, bool has_offline);

/* Whether two sites refer to the same set of counters, even if through different CPUs. */
static inline bool site_is_same(struct site a, struct site b)
{
	return a.place.socket == b.place.socket && a.place.die == b.place.die &&
	       a.numbered_dies == b.numbered_dies;
}
