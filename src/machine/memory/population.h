/* How much of each socket's memory bus has DIMMs on it. No field of the firmware's table says. */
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
	struct socket_population *sockets; /* one for each of the plan's; the caller frees them */
	bool by_socket;			   /* if not, only their sum means anything */
	bool sockets_assumed;		   /* which DIMM belongs to which socket */
};

/* `bus_bits` is the CPU's, or 0. Adds what it has to assume to the plan's assumptions. */
struct population population_find(struct plan *plan, const struct dimm_table *dimms,
				  const struct edac *edac, unsigned bus_bits);

/* The most that the socket can have, by the CPU and by its PMUs; 0 if neither tells. */
unsigned socket_bus_bits(const struct plan *plan, const struct socket_plan *socket,
			 unsigned bus_bits);
