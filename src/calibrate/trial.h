/* --calibrate: a known load, timed, and compared with the counters. */
#pragma once

#include "run/settings.h"

int trial_run(const struct settings *settings, struct diag *diag);
