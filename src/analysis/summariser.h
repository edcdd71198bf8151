/* The stage that adds summaries to the stream, in place of those that it has. */
#pragma once

#include "model/consumer.h"

/* With `keeps_timelines`, each summary that it makes has a timeline, and so can be drawn. */
struct consumer *summariser_open(struct consumer *next, bool keeps_timelines);
