/* The theoretical peak: the sum over populated channels of transfers per second times width. */
#pragma once

#include "machine/memory/dimm.h"
#include "machine/memory/edac.h"
#include "machine/plan.h"

/* Sets the peaks of the machine and its sockets, and what is populated, as far as each is known. */
void peak_from_dimms(struct plan *plan, const struct dimm_table *dimms, const struct edac *edac);
