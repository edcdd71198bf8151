/* The stage for -d in a replay: adds samples up to longer ones. */
#pragma once

#include "model/consumer.h"

/* It tells `playback` while it holds part of an interval. */
struct consumer *merger_open(struct consumer *next, double seconds, struct playback *playback);
