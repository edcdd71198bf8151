/* Every option, described once: for getopt, for --help, and for the rules on combining them. */
#pragma once

#include "output/output.h"

enum { OPTION_LIMIT = 64 };

/* The modes of imctop in which an option is valid. */
enum {
	IN_LIVE = 1 << 0,
	IN_COMMAND = 1 << 1,
	IN_REPLAY = 1 << 2,
	IN_LIST = 1 << 3,
	IN_CALIBRATE = 1 << 4,
};

/* The kind of an option's value, and the C type in which it is stored. */
enum option_value {
	VALUE_SWITCH, /* bool */
	VALUE_TEXT,   /* const char *, as are the next two */
	VALUE_SOURCE,
	VALUE_SWEEP,
	VALUE_TIME,   /* int64_t, in nanoseconds */
	VALUE_MOMENT, /* struct typed_time */
	VALUE_COUNT,  /* uint64_t */
	VALUE_RATE,   /* double */
	VALUE_UNIT,   /* enum unit */
	VALUE_TEXTS,  /* struct words, as are the next two */
	VALUE_PIDS,
	VALUE_GATES,
	VALUE_OUTPUT, /* the main output's format, or with an argument a side output */
};

struct option_row {
	const char *name;     /* NULL ends the table */
	char letter;	      /* or 0 */
	const char *argument; /* or NULL */
	unsigned jobs;
	const char *help;
	enum option_value value;
	size_t offset; /* in struct options */
	const struct format *format;
	const char *section; /* the heading of a --help section that begins here, or NULL */
};

extern const struct option_row option_table[OPTION_LIMIT];

void option_table_write_help(struct buffer *to);
