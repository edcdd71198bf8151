/* --save: turns a calibration into what later runs will read. */
#pragma once

#include "calibrate/calibration.h"
#include "machine/machine.h"

/* Fails if the calibration is not to be trusted, and then leaves the file unchanged. */
int calibration_save(const struct calibration *calibration, const struct machine *machine,
		     const char *path, struct diag *diag);
