/*
 * Decides which samples may be added up. Summaries, merged intervals and the metrics all use this.
 */
#pragma once

#include "base/clock.h"
#include "model/record.h"

enum continuity {
	STARTS_ANEW,
	NEXT_RUN, /* a later run of the same kind, as when a recorder is restarted */
	SAME_RUN,
};

/* `last` must be zeroed before the first sample, and then updated with continuity_remember(). */
enum continuity continuity_of(const struct record *last, const struct record *next);

/*
 * Copies into `last` what continuity_of() needs from the sample: the layout, without the ranked
 * rows.
 */
void continuity_remember(struct record *last, const struct record *sample);

/* Whether time went uncounted between two samples: between runs, or where lines were cut out. */
bool continuity_has_gap(const struct record *last, const struct record *next);

/* Whether the next sample is of the same run, and begins where the last one ended. */
bool continuity_is_unbroken(const struct record *last, const struct record *next);

/* Whether `next`, which may be of any type, forces a merged sample to end early. */
bool continuity_ends_interval(const struct record *last, const struct record *next);

/* Whether the sample `next` belongs in a new summary. A COMMAND's run shares none. */
bool continuity_ends_summary(const struct record *last, const struct record *next);

/*
 * Whether the time on a clock is so close to the counted time that the difference would not be
 * taken for a gap. True if the clock's time is unknown.
 */
bool continuity_agrees(double clock_seconds, double counted_seconds);

/* The time that is missing between two samples of the same run, or 0. */
double continuity_lost_seconds(const struct record *last, const struct record *next);
