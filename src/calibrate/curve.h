/* Latency against bandwidth. */
#pragma once

#include "base/format.h"
#include "calibrate/calibration.h"

#define NO_CURVE "The latency was not measured: the caches could not be flushed here."

/* False if the first point was lost, so that the curve begins under load. */
bool curve_has_idle_point(const struct curve *curve);

/* The lowest rate above which the latency is always at least twice the idle latency; or NAN. */
double curve_knee(const struct curve *curve);

double curve_highest_latency(const struct curve *curve);

/* A sentence about the lower of the two curves' knees, as temporary text. */
const char *curve_describe_knee(const struct calibration *calibration, enum unit unit);

void curve_write_text(const struct calibration *calibration, enum unit unit, struct buffer *out);
