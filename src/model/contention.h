/* The one rule for when the probe's figures show contention. */
#pragma once

#include "model/record.h"

/* A figure that is this much worse than the usual one has changed. Idle machines vary by less. */
#define SLOWED_FROM 0.15

enum contention {
	NO_CONTENTION,
	CONTENTION_POSSIBLE, /* only one core's rate fell, which a busy sibling thread can cause */
	CONTENTION_LIKELY,   /* the latency rose */
};

/* By how much a figure is worse than its quiet one, where 0.1 is 10%; NAN if it is unknown. */
double row_latency_rise(const struct row *row);
double row_rate_fall(const struct row *row);

/* The larger of the two. */
double row_slowdown(const struct row *row);

/* The rise or the fall that counts as contention, against the record's quiet figures. */
double contention_from(const struct record *record);

enum contention row_contention(const struct record *record, const struct row *row);

/* Whether the row had contention, which in a merged sample may be for a part of the time. */
bool row_shows_contention(const struct record *record, const struct row *row);

/* The most slowed of the finest rows that the probe measured, or else the machine's row. */
const struct row *record_most_slowed(const struct record *record);

/* The part of a sample's time in which the probe was measuring. */
double sample_probed_seconds(const struct record *sample);
