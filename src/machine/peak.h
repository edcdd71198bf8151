/* From the DIMMs to the theoretical peak. */
#pragma once

#include "machine/dimm.h"
#include "machine/plan.h"

/* Populated channels, from the labels that the EDAC drivers of Intel servers give their DIMMs. */

struct edac_channel {
	unsigned socket;
	unsigned controller;
	unsigned channel;
};

struct edac_socket {
	unsigned id; /* in EDAC's own numbering */
	unsigned channels;
	unsigned dimms;
};

struct edac {
	struct edac_channel *channels; /* without duplicates */
	size_t count;
	struct edac_socket *sockets; /* by id */
	size_t socket_count;
};

/* Ignores labels in other formats, such as those of HBM or of other drivers. */
void edac_load(struct edac *edac, const char *root);
void edac_free(struct edac *edac);

/* The theoretical peak: transfers per second times the width of the populated channels. */

/*
 * Sets the peaks of the machine and its sockets, the limits of their dies' links, and what is
 * populated, as far as each is known.
 */
void peak_derive(struct plan *plan, const struct dimm_table *dimms, const struct edac *edac,
		 struct cpu_traits cpu);
