/* What the probe's figures mean. Only its latency is judged: a busy core alone lowers its rate. */
#pragma once

#include "model/record.h"

/* Memory counts as slowed down from this much above its usual latency. Less is seen when idle. */
#define SLOWED_FROM 0.15

#define PROBE_LIMITS "The probe times its own reads. It cannot tell who uses memory, or how much."

/* The slowdown from which memory counts as slowed, measured from the record's quiet latency. */
double slowed_from(const struct record *record);

/* By how much the row's latency is above its quiet one, where 0.1 is 10%; NAN if it has none. */
double slowdown_of(const struct row *row);

/* Of the finest rows that the probe measured, the one that is slowed most; else the machine. */
const struct row *slowest_part(const struct record *record);

/* Such as "memory" or "node 1's memory", as temporary text. */
const char *memory_of(const struct record *record, const struct row *row);

/* "when quiet", or without a calibration only "at its best in this run". */
const char *quiet_in_words(const struct record *record);

/* For a summary that has only the probe. It has no word, since that would be about bandwidth. */
struct verdict contention_verdict(const struct record *sum);
