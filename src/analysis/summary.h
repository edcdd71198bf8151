/* Making summaries from samples. */
#pragma once

#include "analysis/series.h"
#include "model/stream.h"

/* The phases into which marks divide a run. Phases with the same name are added together. */

/*
 * Whether the phase is only the short time before the first mark, which is not worth showing to
 * people.
 */
bool phase_is_trivial(const char *name, double share_of_time);

/* Whether the phase's marks are shown to have arrived while its work went on. */
bool phase_is_timely(const struct record *summary, const struct row *phase);

/*
 * Idle traffic is the traffic that is not the COMMAND's. This subtracts it, and detects changes in
 * it.
 */

/* Whether the idle traffic moved far enough from the baseline to spoil the net figures. */
bool idle_changed_during(const struct record *summary);

/*
 * How much higher the idle traffic was in `after` than in `before`, in bytes per second. 0 unless
 * that is shown to be a significant part of the total traffic.
 */
double idle_change_between(const struct series *before, const struct series *after);

/*
 * The rise in a traffic figure from `before` to `after`, leaving out the idle traffic. NAN if
 * unknown.
 */
double idle_rise_without(const struct series *before, const struct series *after, const char *phase,
			 const char *key);

/* A sentence on the idle processes that a COMMAND has left, as temporary text. */
const char *remained_text(const struct record *summary);

/*
 * The stage that makes summaries from the samples. They replace any summaries of the same runs in
 * the stream.
 */

struct consumer *summariser_open(struct consumer *next);
