/* What the counters saw of a load, net of the idle traffic. */
#pragma once

#include "calibrate/calibration.h"
#include "model/record.h"

/* Of one row, which `idle` has in the same place. UNKNOWN if it was not counted. */
int64_t net_bytes(const struct record *sample, const struct record *idle, const struct row *row,
		  enum direction direction);

/* From a sample in which only this node was read. */
void note_node_counts(struct part *node, const struct record *sample, const struct record *idle);
