/*
 * The processes that a COMMAND starts. imctop adopts those whose parents end, so that it can add up
 * their CPU time and see which of them outlive the command.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct offspring {
	/* Children that are not the present run's. The first few were imctop's before any run. */
	pid_t *strangers;
	size_t stranger_count, outsider_count;
	bool has_begun;
	double reaped_cpu_seconds, reaped_daemon_seconds;
	double daemon_seconds_before;
};

/* Call it before each run is forked. The first call takes a zeroed one. */
void offspring_begin_run(struct offspring *offspring);
void offspring_close(struct offspring *offspring);

/* Collects those that have ended. It stops at `spared`, which may be 0 for none. */
void offspring_reap(struct offspring *offspring, pid_t spared);

struct census {
	double cpu_seconds;    /* of the present run's processes, so far */
	double daemon_seconds; /* the CPU time that those of earlier runs have used meanwhile */
	bool any_left;	       /* of the present run */
};

/* Once the command itself has been collected. */
struct census offspring_census(struct offspring *offspring);
