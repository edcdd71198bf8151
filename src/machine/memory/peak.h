/* The theoretical peak: transfers per second times the width of the populated channels. */
#pragma once

#include "machine/memory/dimm.h"
#include "machine/memory/edac.h"
#include "machine/plan.h"

/*
 * Sets the peaks of the machine and its sockets, the limits of their dies' links, and what is
 * populated, as far as each is known.
 */
void peak_derive(struct plan *plan, const struct dimm_table *dimms, const struct edac *edac,
		 struct cpu_traits cpu);
