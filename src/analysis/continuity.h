/* Which samples may be added up. Summaries, merged intervals and the metrics all go by this. */
#pragma once

#include "model/record.h"

enum continuity {
	STARTS_ANEW,
	NEXT_RUN, /* of the same kind and later, as when a recorder is restarted */
	SAME_RUN,
};

/* `last` is zeroed before the first sample, and from then on kept by the function below. */
enum continuity continuity_of(const struct record *last, const struct record *next);

/* Makes `last` a copy of all that the next judgement needs: the layout, and no ranked row. */
void continuity_remember(struct record *last, const struct record *sample);

/* Whether time went uncounted between two samples: between runs, or where lines were cut out. */
bool continuity_has_gap(const struct record *last, const struct record *next);

/* Whether the next sample is of the same run, and begins where the last one ended. */
bool continuity_is_unbroken(const struct record *last, const struct record *next);

/* Whether this record, of any type, ends a merged sample before that has its full length. */
bool continuity_ends_interval(const struct record *last, const struct record *next);

/* Whether a clock, unless it is unknown, shows so little drift that it would be taken for no gap.
 */
bool continuity_agrees(double clock_seconds, double counted_seconds);

/* The time between two samples of one run, for which there are none; else 0. */
double continuity_lost_seconds(const struct record *last, const struct record *next);
