/* From the figures of the probe's CPUs to a sample's gauges. It makes no system call. */
#pragma once

#include "machine/calibration_file.h"
#include "model/record.h"

/* What the probe knows of one of its CPUs. Unknown is NAN. */
struct probed_cpu {
	int node; /* -1 where the kernel has no NUMA nodes */
	int socket;
	struct probe_figures latest; /* this and `quiet` both have the CPU's number */
	struct probe_figures quiet;
	bool is_calibrated; /* if not, the quiet figures are the best so far */
};

/* Updates the CPU's figures from the medians of an interval. */
void probed_cpu_update(struct probed_cpu *cpu, double latency_seconds, double bytes_per_second);

/*
 * Gives the machine, and each socket and node, the figures of its NUMA node that is furthest
 * above its own quiet latency. The CPUs of one node must be next to each other.
 */
void probe_set_gauges(const struct probed_cpu *cpus, size_t count, struct record *sample);
