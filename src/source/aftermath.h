/* What a COMMAND used itself, and whether its work really ended when it did. */
#pragma once

#include "base/clock.h"
#include "counter/command_reads.h"
#include "source/offspring.h"

/* How long the processes that a command leaves behind are watched. */
#define AFTERMATH_NS (500 * NS_PER_MS)

struct usage {
	struct census census;
	double read_bytes; /* or NAN */
};

/* Call this only after the command itself has ended. */
struct usage usage_so_far(struct offspring *offspring, const struct command_reads *reads);

/* Whether a daemon that an earlier run had started did a notable part of the work. */
bool usage_lacks_daemon(struct usage usage);

/*
 * True if the command left processes that go on with its work. `at_end` is the usage when it ended,
 * `later` is the usage AFTERMATH_NS after that, and `seconds` is how long it ran.
 */
bool usage_shows_work_left(struct usage at_end, struct usage later, double seconds);
