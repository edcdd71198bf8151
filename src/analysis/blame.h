/* The one rule for who is causing the traffic of the machine, a socket or a node. */
#pragma once

#include "model/record.h"

/*
 * Finds who caused the traffic of `place`. The result's strings belong to the sample, or are
 * temporary. If the sample lists an episode at this place, it was merged or has lost rows, so the
 * episode's culprit is returned.
 */
struct culprit culprit_of(const struct record *sample, const struct row *place);

/*
 * Text such as "61% is from postgres". If nobody stands out, it says what the traffic may be.
 * NULL if nothing is known.
 */
const char *culprit_text(const struct culprit *culprit);
