/* Populated channels, from the labels that the EDAC drivers of Intel servers give their DIMMs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct edac_channel {
	unsigned socket;
	unsigned controller;
	unsigned channel;
};

struct edac {
	struct edac_channel *channels; /* each once */
	size_t count;
};

/* Finds none if any DIMM's label cannot be read or is of another form. */
void edac_load(struct edac *edac, const char *root);
void edac_free(struct edac *edac);

bool edac_has(const struct edac *edac, struct edac_channel channel);
