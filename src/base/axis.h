/* Round figures for the axes of graphs. */
#pragma once

#include "base/format.h"

/* Rounds up to 1, 2 or 5 times a power of ten. */
double round_step(double least);

/*
 * Rounds `value` up to 1, 2, 4, 6 or 8 times a power of ten, counted in `unit`. Half of such a
 * scale is a round number too.
 */
double round_scale(double value, double unit);

/*
 * Rounds up to a familiar length of time, such as 5 s or 2 h, that is a multiple of `unit_us`.
 * `unit_us` must itself be such a length.
 */
int64_t round_length(int64_t least_us, int64_t unit_us);

/* The first time, at or after `time_us`, at which the local clock shows a multiple of the step. */
int64_t next_tick(int64_t time_us, int64_t step_us);

/*
 * The shortest label that tells a tick from its neighbours: 03:00, 03:00:20, or at midnight the
 * date.
 */
const char *format_tick(int64_t time_us, int64_t step_us);
