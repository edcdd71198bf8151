/* The parts of a summary that tell what happened when: episodes, phases and verdicts. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"
#include "model/record.h"

void story_write(const struct record *summary, enum unit unit, struct buffer *out);

/* The rest is temporary text. */

/* With the date, unless the whole summary lies on one day. */
const char *story_time(const struct record *summary, int64_t time_us);

/* When, how long, where and who. */
const char *story_of_episode(const struct record *summary, const struct row *episode);

/* As in "saturated. Socket 0 ran at 88% of its peak for 2 s: spread the memory." */
const char *story_of_verdict(const struct verdict *verdict, bool with_advice);

/* The same for a summary that has only the probe, whose verdict has no word. */
const char *story_of_probe(const struct verdict *verdict);
