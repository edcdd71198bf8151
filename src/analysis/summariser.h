/* The stage that adds summaries to the stream, in place of those that it has. */
#pragma once

#include "model/consumer.h"

struct consumer *summariser_open(struct consumer *next);
