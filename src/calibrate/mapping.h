/* The part of --calibrate that needs no counters: cores, dies, threads, paths and latency. */
#pragma once

#include "calibrate/calibration.h"
#include "calibrate/load.h"

/* Fills in the calibration's map and its curves. The load must be filled. It takes at most 15 s. */
int mapping_run(struct calibration *calibration, struct load *load, const struct cpu_list *cpus,
		struct diag *diag);

/*
 * Chooses which of `count` items to measure, at most `most` of them. Items with equal keys are
 * alike. Sets source[i] to i if item i is to be measured, to the index of a similar item whose
 * figures it copies, or to `count` if it gets no figures.
 */
void mapping_choose_samples(const int64_t *keys, size_t count, size_t most, size_t *source);
