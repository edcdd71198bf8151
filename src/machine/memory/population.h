/* How much of each socket's memory bus has DIMMs on it. SMBIOS has no field for this. */
#pragma once

#include "machine/memory/dimm.h"
#include "machine/memory/edac.h"
#include "machine/plan.h"

enum { CHANNEL_BITS = 64 };

struct socket_population {
	unsigned bits;
	bool assumed;
};

struct population {
	/* One for each socket of the plan; the caller frees them. */
	struct socket_population *sockets;
	/* If false, only the sum over the sockets is meaningful. */
	bool by_socket;
	bool sockets_assumed; /* we had to guess which DIMM belongs to which socket */
};

/*
 * `bus_bits` is the width of the CPU's memory bus, or 0 if unknown. Adds any guesses to the plan's
 * assumptions.
 */
struct population population_find(struct plan *plan, const struct dimm_table *dimms,
				  const struct edac *edac, unsigned bus_bits);

/* The widest bus that the socket can have, judging by the CPU and by its PMUs; 0 if unknown. */
unsigned socket_bus_bits(const struct plan *plan, const struct socket_plan *socket,
			 unsigned bus_bits);
