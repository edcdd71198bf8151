/* The command line. */
#pragma once

#include "run/settings.h"

#define SHORTEST_INTERVAL_NS INT64_C(1000000)
#define LONGEST_INTERVAL_NS INT64_C(86400000000000)

struct options {
	struct settings settings;
	bool batch;
	bool list;
	bool calibrate;
	bool help;
	bool version;
	const char *idle; /* a warning that an option has no effect, as temporary text; or NULL */
};

int options_parse(struct options *options, int argc, char **argv, struct diag *diag);

/* Whether --source names a back end that bypasses the kernel's drivers. */
bool options_read_hardware(const struct settings *settings);
