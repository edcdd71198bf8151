/* Round figures for the axes of graphs. */
#pragma once

#include "base/format.h"

/* The next of 1, 2 and 5 times a power of ten. */
double round_step(double least);

/* The next of 1, 2, 4, 6, 8 and 10 times a power of ten, in units of that size. Each halves neatly.
 */
double round_scale(double value, double unit);

/* The next length of time that people count in, and that `unit_us` goes into. That is one itself.
 */
int64_t round_length(int64_t least_us, int64_t unit_us);

/* The first time from this one on at which the local clock shows a whole number of steps. */
int64_t next_tick(int64_t time_us, int64_t step_us);

/* As little as tells it from its neighbours: 03:00, 03:00:20, or at midnight the date. */
const char *format_tick(int64_t time_us, int64_t step_us);
