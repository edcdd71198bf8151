/* The probe. */
#pragma once

#include "machine/calibration_file.h"
#include "model/record.h"

/* From the figures of the probe's CPUs to a sample's gauges. It makes no system call. */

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
 * Gives the machine, and each socket and node, the figures of its NUMA node that is the most
 * slowed against its own quiet figures. The CPUs of one node must be next to each other, and the
 * sample must not have the probe's gauges yet.
 */
void probe_set_gauges(const struct probed_cpu *cpus, size_t count, struct record *sample);

/*
 * The probe: threads that time the memory a few times a second, on each NUMA node in turn. It needs
 * no privilege and no PMU. It always measures this machine, even under --sysroot.
 */

struct probe;

/* Fails on an architecture where the probe cannot work. */
int probe_check(struct diag *diag);

/*
 * Starts the probe, with the quiet figures that a calibration saved, if any. Returns NULL on
 * failure.
 */
struct probe *probe_open(const struct saved *saved, struct diag *diag);
void probe_close(struct probe *probe); /* accepts NULL */

/* Forgets the bursts so far, but not the best figures. */
void probe_restart(struct probe *probe);

/* Ends the interval. Returns the probe's CPUs, which last until the next call. */
const struct probed_cpu *probe_take(struct probe *probe, size_t *count);

/* Whether the probe's reads reach DRAM. Under an emulator they do not, and it gives no figure. */
enum flag probe_flush_outcome(const struct probe *probe);

/* The most that the probe's own reads add to the machine's traffic, in bytes per second. */
double probe_own_traffic(const struct probe *probe);

/*
 * Times the latency and the rate of the fastest kind of core, in at most 0.1 s, with the calling
 * thread. They are NAN where the probe gives no figure.
 */
struct probe_figures probe_briefly(void);

/* Gives an empty plan the sockets and nodes that the probe would measure. */
int probe_plan(struct plan *plan, struct diag *diag);
