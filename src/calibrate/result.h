/* What --calibrate prints. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"
#include "calibrate/calibration.h"

void calibration_write_text(const struct calibration *calibration, enum unit unit,
			    struct buffer *out);
void calibration_write_json(const struct calibration *calibration, struct buffer *out);
