/* The one rule for who was slowed while others filled the memory. */
#pragma once

#include "model/stream.h"

/*
 * The stage that follows every program's stall share. To each sample that is near a limit, it adds
 * the episodes, with the victims from their start until then. A recording therefore has them,
 * whichever of its processes and samples are kept. A sample that already lists episodes is left as
 * it is.
 */
struct consumer *victim_finder_open(struct consumer *next);

/* Temporary text such as "redis ran at least 1.4 times slower meanwhile"; NULL without a victim. */
const char *victims_text(const struct record *record, const struct row *episode);
