/*
 * The stage that joins the parts of a longer interval into one sample: for -d in a replay, and for
 * a live interval above 1 s. The source says which samples are parts.
 */
#pragma once

#include "model/consumer.h"

/* `most_tasks` is --top, which applies after the merging; or 0. */
struct consumer *merger_open(struct consumer *next, size_t most_tasks);
