/* --calibrate: a known load, timed, and set against the counters. */
#pragma once

#include "run/settings.h"

int trial_run(const struct settings *settings, struct diag *diag);
