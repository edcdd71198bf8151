/* --calibrate: a known load, timed, and compared with the counters. */
#pragma once

#include "base/format.h"
#include "machine/machine.h"

struct trial_request {
	struct machine_request machine;
	const char *output, *picture; /* paths, or NULL */
	enum unit unit;
	bool as_json;
	bool save;
};

int trial_run(const struct trial_request *request, struct diag *diag);
