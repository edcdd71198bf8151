/* A machine with its counters open: discovery, counting and the meter, joined up. */
#pragma once

#include "counter/backend.h"
#include "machine/machine.h"
#include "source/meter.h"

struct probe {
	struct machine machine;
	struct counters *counters;
	struct reading *readings;
	struct meter *meter;
};

/* Needs probe_close() even after a failure. */
int probe_open(struct probe *probe, const struct machine_request *request, struct diag *diag);
void probe_close(struct probe *probe);

/* Begins a run. Returns when that was, on CLOCK_MONOTONIC. */
int64_t probe_start(struct probe *probe);

/* Reads every group once. meter_take() then ends the interval there. */
void probe_poll(struct probe *probe);

/* Into how many polls an interval must be cut so that no wrap is missed. */
uint64_t probe_polls_per_interval(const struct probe *probe, int64_t interval_ns);
