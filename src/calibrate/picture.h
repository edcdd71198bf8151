/* A calibration as an SVG picture. */
#pragma once

#include "base/format.h"
#include "calibrate/calibration.h"

void calibration_write_svg(const struct calibration *calibration, const char *host, enum unit unit,
			   struct buffer *out);
