/* Which NUMA node each channel serves, and the peaks that a calibration found. */
#pragma once

#include "machine/calibration_file.h"

/* From the calibration, or else the platform. Without either, it warns where nodes would help. */
void nodes_map(struct machine *machine, const struct saved *saved);

/* In place of the derived ones. */
void nodes_take_peaks(struct plan *plan, const struct saved *saved);
