/* Latency against bandwidth, as a picture. */
#pragma once

#include "base/format.h"
#include "calibrate/calibration.h"

void curve_write_text(const struct calibration *calibration, enum unit unit, struct buffer *out);
void curve_write_svg(const struct calibration *calibration, const char *host, enum unit unit,
		     struct buffer *out);
