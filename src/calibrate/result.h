/* What --calibrate prints. */
#pragma once

#include "calibrate/calibration.h"
#include "report/page.h"

void calibration_report(struct page *page, const struct calibration *calibration, const char *host);
void calibration_write_json(const struct calibration *calibration, struct buffer *out);
