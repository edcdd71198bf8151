/* The stage that adds samples up to longer ones: for -d in a replay, and for a long live interval.
 */
#pragma once

#include "model/consumer.h"

/* With 0 seconds, it joins only the parts of a live interval. It tells `playback` while it holds
 * part of an interval. */
struct consumer *merger_open(struct consumer *next, double seconds, struct playback *playback);
