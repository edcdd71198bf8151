/* Where the load may run. */
#pragma once

#include "calibrate/calibration.h"
#include "calibrate/load.h"

/* Fills in the sockets, the nodes that have memory, and any restriction. */
void placement_find(struct calibration *calibration, const struct cpu_list *allowed);

/*
 * Call the first before filling: it requests each buffer on its CPU's node. Call the second after
 * filling: it notes any buffers that are on another node.
 */
void placement_bind(const struct calibration *calibration, struct load *load);
void placement_check(struct calibration *calibration, const struct load *load);

/* The CPUs that may load the memory while the first allowed CPU measures the latency. */
struct cpu_list placement_beside_first(const struct cpu_list *allowed, const struct dies *dies);

/* The CPUs in the order that spreads threads over cores, dies and nodes. The caller frees them. */
int *placement_spread(const struct calibration *calibration, const struct cpu_list *allowed,
		      const struct dies *dies);
