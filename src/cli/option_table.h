/* Every option, described once: for getopt, for --help, and for the rules on combining them. */
#pragma once

#include "base/buffer.h"

enum option_id {
	OPTION_DELAY,
	OPTION_ITERATIONS,
	OPTION_DETAIL,
	OPTION_PEAK,
	OPTION_SOURCE,
	OPTION_BASELINE,
	OPTION_BATCH,
	OPTION_JSON,
	OPTION_CSV,
	OPTION_OUTPUT,
	OPTION_CHANNELS,
	OPTION_SUMMARY,
	OPTION_UNITS,
	OPTION_PROMETHEUS,
	OPTION_PROCESSES,
	OPTION_TASK_EVENT,
	OPTION_TASK_PERIOD,
	OPTION_STACKS,
	OPTION_RECORD,
	OPTION_REPLAY,
	OPTION_DEMO,
	OPTION_LIST,
	OPTION_CALIBRATE,
	OPTION_PLATFORM,
	OPTION_SYSROOT,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_COUNT,
};

/* The jobs that an option has a meaning in. */
enum {
	IN_LIVE = 1 << 0,
	IN_COMMAND = 1 << 1,
	IN_REPLAY = 1 << 2,
	IN_LIST = 1 << 3,
	IN_CALIBRATE = 1 << 4,
};

struct option_row {
	const char *name;
	char letter;	      /* or 0 */
	const char *argument; /* or NULL */
	unsigned jobs;
	const char *help;
	const char *section; /* of --help, if one begins here */
};

extern const struct option_row option_table[OPTION_COUNT];

void option_table_write_help(struct buffer *to);
