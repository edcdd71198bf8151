/* The part of --calibrate that needs no counters: cores, dies, threads, paths and latency. */
#pragma once

#include "calibrate/calibration.h"
#include "calibrate/load.h"

/* Fills in the calibration's map and its curves. The load must be filled. It takes at most 13 s. */
int mapping_run(struct calibration *calibration, struct load *load, const struct cpu_list *cpus,
		struct diag *diag);

/*
 * Of `count` things, those with equal keys are alike. Sets in `source` for each the index of the
 * one whose figures it gets, or `count` if there is none. At most `most` are their own source.
 */
void mapping_choose_samples(const int64_t *keys, size_t count, size_t most, size_t *source);
