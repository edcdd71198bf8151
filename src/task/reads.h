/* From the processes' events to their bytes. */
#pragma once

#include "model/record.h"

/* Gives each process its reads, which add up to no more than the machine's, and sets the rest. */
void reads_estimate(struct record *sample, double bytes_per_event);
