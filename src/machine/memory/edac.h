/* Populated channels, from the labels that the EDAC drivers of Intel servers give their DIMMs. */
#pragma once

#include "machine/memory/dimm.h"
#include "machine/plan.h"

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

bool edac_has(const struct edac *edac, struct edac_channel channel);

/* EDAC's entry for the plan's socket with this index, or NULL. */
const struct edac_socket *edac_find(const struct edac *edac, const struct plan *plan,
				    size_t socket);

/* Whether the plan's sockets have a label for every DIMM in the firmware's table. */
bool edac_is_complete(const struct edac *edac, const struct plan *plan,
		      const struct dimm_table *dimms);
