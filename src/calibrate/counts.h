/* What the counters saw of a load, minus the idle traffic. */
#pragma once

#include "calibrate/calibration.h"
#include "model/record.h"

/*
 * The bytes of `row`, minus the idle traffic; UNKNOWN if they were not counted. `sample` and `idle`
 * must have the same layout.
 */
int64_t net_bytes(const struct record *sample, const struct record *idle, const struct row *row,
		  enum direction direction);

/* Sets the node's counted bytes and channels, from a sample in which only it was loaded. */
void note_node_counts(struct part *node, const struct record *sample, const struct record *idle);
