/* Which NUMA node each channel serves, and the peaks that a calibration found. */
#pragma once

#include "machine/calibration_file.h"

/*
 * Assigns channels to nodes, from the calibration or else from the platform description. Warns if a
 * socket has several nodes and neither has a map.
 */
void nodes_map(struct machine *machine, const struct saved *saved);

/* Replaces the plan's theoretical peaks with the calibrated ones. */
void nodes_take_peaks(struct plan *plan, const struct saved *saved);
