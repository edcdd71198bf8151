/* Turns polls of the counters into samples. It makes no system call, so tests can script it. */
#pragma once

#include "base/clock.h"
#include "counter/tally.h"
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

/*
 * Ends the interval at the last poll. The sample is the meter's, until the next one is taken.
 * Without `judges_stillness`, counters that stand still give 0, for a test with a known load.
 */
struct record *meter_take(struct meter *meter, bool judges_stillness);

/* Whether the last meter_take() found this group of the plan stuck, and worth opening again. */
bool meter_needs_reopening(const struct meter *meter, size_t group);
