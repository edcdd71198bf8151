/* Where the load may run, and who else is running. */
#pragma once

#include "calibrate/calibration.h"
#include "calibrate/load.h"

/* Fills in the sockets, the nodes that have memory, and any restriction. */
void placement_find(struct calibration *calibration, const struct cpu_list *allowed);

/* Before and after filling: asks for each buffer on its CPU's node, and notes if one is not. */
void placement_bind(const struct calibration *calibration, struct load *load);
void placement_check(struct calibration *calibration, const struct load *load);

/* Those that may load the memory while the first follows the chain. */
struct cpu_list placement_beside_first(const struct cpu_list *allowed);

/* In ticks since boot, over all CPUs. */
struct cpu_time {
	double busy, all;
};

struct cpu_time placement_cpu_time(void);
