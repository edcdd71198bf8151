/*
 * The stage that makes summaries from the samples. They replace any summaries of the same runs in
 * the stream.
 */
#pragma once

#include "model/consumer.h"

/* With `keeps_timelines`, each summary that it makes has a timeline, and so can be drawn. */
struct consumer *summariser_open(struct consumer *next, bool keeps_timelines);
