/*
 * Interprets the probe's figures. Only the latency is judged, because a busy core is enough to
 * lower the probe's rate.
 */
#pragma once

#include "model/record.h"

/*
 * Memory counts as slowed when its latency is this far above the usual. Smaller rises occur on idle
 * machines.
 */
#define SLOWED_FROM 0.15

#define PROBE_LIMITS "The probe times its own reads. It cannot tell who uses memory, or how much."

/* The slowdown from which memory counts as slowed, measured from the record's quiet latency. */
double slowed_from(const struct record *record);

/* By how much the row's latency is above its quiet one, where 0.1 is 10%; NAN if it has none. */
double slowdown_of(const struct row *row);

/*
 * The most slowed of the finest rows that the probe measured. If there is none, the machine's row.
 */
const struct row *slowest_part(const struct record *record);

/* Such as "memory" or "node 1's memory", as temporary text. */
const char *memory_of(const struct record *record, const struct row *row);

/* "when quiet", or without a calibration only "at its best in this run". */
const char *quiet_in_words(const struct record *record);

/*
 * The verdict of a summary that has only the probe's figures. Its `word` is NULL, since the verdict
 * words describe bandwidth.
 */
struct verdict contention_verdict(const struct record *sum);
