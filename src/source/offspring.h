/*
 * The processes that a COMMAND starts. imctop adopts those whose parents end, so that it can add up
 * their CPU time and see which of them outlive the command.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct offspring {
	pid_t *strangers; /* children that imctop had already, as from an earlier run */
	size_t stranger_count;
	double reaped_cpu_seconds;
};

/* Call it before the command is forked. */
void offspring_open(struct offspring *offspring);
void offspring_close(struct offspring *offspring);

/* Collects those that have ended. It stops at `spared`, which may be 0 for none. */
void offspring_reap(struct offspring *offspring, pid_t spared);

struct census {
	double cpu_seconds; /* of all so far */
	bool any_left;
};

/* Once the command itself has been collected. */
struct census offspring_census(struct offspring *offspring);
