/* A machine with its counters open: discovery, counting and the meter, joined up. */
#pragma once

#include "counter/backend.h"
#include "machine/machine.h"
#include "measure/meter.h"

/* The prefix of the first warning in a sample that has only the probe's figures. */
#define NO_BANDWIDTH "Bandwidth cannot be counted: "

struct counting {
	struct machine machine;
	struct counters *counters; /* NULL if there are none */
	struct reading *readings;
	struct meter *meter;
	int64_t quickest_read_ns; /* of all the groups; 0 before the first */
};

/*
 * Opens the best counters that a check does not refute. The request must have `findings`. Needs
 * counting_close() even after a failure.
 */
int counting_open(struct counting *counting, const struct machine_request *request,
		  struct diag *diag);
void counting_close(struct counting *counting);

/*
 * Call this if counting_open() found nothing to count. The meter then gives samples without
 * bandwidth, for the probe to fill in.
 */
int counting_go_without(struct counting *counting, struct diag *diag);

/* Begins a run. Returns when that was, on CLOCK_MONOTONIC. */
int64_t counting_start(struct counting *counting);

/* Reads every group once. */
void counting_poll(struct counting *counting);

/* Ends the interval at the last poll, as meter_take() does, and reopens counters that are stuck. */
struct record *counting_take(struct counting *counting);

/* Into how many polls an interval must be cut so that no wrap is missed. */
uint64_t counting_polls_per_interval(const struct counting *counting, int64_t interval_ns);

/* A new unique id for a run or a series, as temporary text. */
const char *counting_new_id(void);
