/* Latency against bandwidth. */
#pragma once

#include "calibrate/calibration.h"

/* False if the first point was lost, so that the curve begins under load. */
bool curve_has_idle_point(const struct curve *curve);

/* The lowest rate above which the latency is always at least twice the idle latency; or NAN. */
double curve_knee(const struct curve *curve);
