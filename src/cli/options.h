/* The command line. */
#pragma once

#include "base/diag.h"
#include "base/format.h"
#include "machine/machine.h"

enum mode { MODE_MEASURE, MODE_REPLAY, MODE_LIST, MODE_CALIBRATE, MODE_HELP, MODE_VERSION };

enum format { FORMAT_DEFAULT, FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

#define SHORTEST_INTERVAL_NS INT64_C(1000000)
#define LONGEST_INTERVAL_NS INT64_C(86400000000000)

/* Strings point into argv, and are NULL if not given. */
struct options {
	enum mode mode;
	enum format format;
	enum unit unit;
	int64_t interval_ns;
	int64_t baseline_ns; /* 0 for none */
	uint64_t iterations; /* 0 for no end */
	bool channels;
	bool summary;
	bool processes;
	bool to_stdout; /* -o - */
	const char *output;
	const char *record;
	const char *replay; /* NULL in MODE_REPLAY is the demo */
	const char *prometheus;
	const char *stacks;
	const char *task_event;
	uint64_t task_period;
	struct machine_request machine;
	char **command;
};

int options_parse(struct options *options, int argc, char **argv, struct diag *diag);

/* Whether --source names a back end that bypasses the kernel's drivers. */
bool options_read_hardware(const struct options *options);
