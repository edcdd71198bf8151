/*
 * The stage that makes summaries from the samples. They replace any summaries of the same runs in
 * the stream.
 */
#pragma once

#include "model/consumer.h"

struct consumer *summariser_open(struct consumer *next);
