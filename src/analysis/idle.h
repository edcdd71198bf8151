/*
 * Idle traffic is the traffic that is not the COMMAND's. This subtracts it, and detects changes in
 * it.
 */
#pragma once

#include "analysis/series.h"

/* Fills in the summary's net figures, if it has a baseline. */
void idle_subtract(struct record *summary);

/* Whether the idle traffic moved far enough from the baseline to spoil the net figures. */
bool idle_changed_during(const struct record *summary);

/*
 * How much higher the idle traffic was in `after` than in `before`, in bytes per second. NAN if
 * unknown.
 */
double idle_change_between(const struct series *before, const struct series *after);

/* Whether that change is a significant part of the total traffic. */
bool idle_changed_between(const struct series *before, const struct series *after);

/*
 * The rise in a traffic figure from `before` to `after`, leaving out the idle traffic. NAN if
 * unknown.
 */
double idle_rise_without(const struct series *before, const struct series *after, const char *phase,
			 const char *key);
