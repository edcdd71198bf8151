/* From the DIMMs to the theoretical peak. */
#pragma once

#include "machine/dimm.h"
#include "machine/plan.h"

/* The theoretical peak: transfers per second times the width of the populated channels. */

/*
 * Sets the peaks of the machine and its sockets, the limits of their dies' links, and what is
 * populated, as far as each is known.
 */
void peak_derive(struct plan *plan, const struct dimm_table *dimms, struct cpu_traits cpu);
