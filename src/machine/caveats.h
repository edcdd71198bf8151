/* What the figures of this machine leave out, and other reasons to doubt them. */
#pragma once

#include "machine/machine.h"

/* Adds the caveats to the machine's plan, as warnings. */
void caveats_find(struct machine *machine);
