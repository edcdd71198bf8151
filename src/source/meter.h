/* Turns polls of the counters into samples. It makes no system call, so tests can script it. */
#pragma once

#include "base/clock.h"
#include "counter/reading.h"
#include "machine/plan.h"
#include "model/record.h"

struct meter;

/* The plan and the host must outlive the meter. */
struct meter *meter_new(const struct plan *plan, const char *host);
void meter_free(struct meter *meter);

/*
 * Begins a run, dropping whatever was counted before. There is one reading for each group.
 */
void meter_start(struct meter *meter, const char *run_id, const struct reading *readings,
		 struct instant now);
void meter_poll(struct meter *meter, const struct reading *readings, struct instant now);

/* Ends the interval at the last poll. The sample is the meter's, until the next one is taken. */
struct record *meter_take(struct meter *meter);
