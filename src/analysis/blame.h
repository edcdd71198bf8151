/* The one rule for who is causing the traffic of the machine, a socket or a node. */
#pragma once

#include "model/record.h"

/* Finds who caused the traffic of `domain`. The strings belong to the sample, or are temporary. */
struct culprit culprit_of(const struct record *sample, const struct row *domain);

/* Whether the culprit's share of the traffic is large enough to name it. */
bool culprit_stands_out(const struct culprit *culprit);

/* True also if nobody stands out in either. */
bool culprits_are_same(const struct culprit *a, const struct culprit *b);

/* Whether the process or the cgroup is a part of the culprit in `context`, as all are of nobody. */
bool row_belongs_to(const struct row *row, const void *context);

/* Such as "solver in job-7", as temporary text. `cgroup` is a cgroup's name, or NULL. */
const char *program_in_cgroup(const char *name, const char *cgroup);

/*
 * Text such as "postgres made 61% of the traffic", which was that of one socket or node if
 * `is_of_part`. If nobody stands out, it says what the traffic may be. NULL if nothing is known.
 */
const char *culprit_text(const struct culprit *culprit, bool is_of_part);
