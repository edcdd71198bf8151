/* Measuring the limits of the cores, the dies and the nodes. */
#pragma once

#include <stdint.h>
#include <unistd.h>

#include "base/diag.h"
#include "calibrate/calibration.h"
#include "calibrate/load.h"

/* What --calibrate is doing: a bar on a terminal, and otherwise a line for each step. */

static inline void show_progress(const char *step, int64_t done, int64_t all)
{
	if (isatty(STDERR_FILENO))
		report_progress(step, (double)done / (double)all);
	else if (done == 0)
		report("", step);
}

/* Where the load may run. */

/* Fills in the sockets, the nodes that have memory, and any restriction. */
void placement_find(struct calibration *calibration, const struct cpu_list *allowed);

/*
 * Call the first before filling: it requests each buffer on its CPU's node. Call the second after
 * filling: it notes any buffers that are on another node.
 */
void placement_bind(const struct calibration *calibration, struct load *load);
void placement_check(struct calibration *calibration, const struct load *load);

/* The part of --calibrate that needs no counters: cores, dies, threads, paths and latency. */

/* Fills in the calibration's map and its curves. The load must be filled. It takes at most 15 s. */
void mapping_run(struct calibration *calibration, struct load *load, const struct cpu_list *cpus);
