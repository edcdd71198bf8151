/*
 * The processes that a COMMAND starts. imctop adopts those whose parents end, so that it can add up
 * their CPU time and see which of them outlive the command.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct offspring {
	/*
	 * Our children that do not belong to the current run. The first `outsider_count` of them
	 * existed before the first run.
	 */
	pid_t *strangers;
	size_t stranger_count, outsider_count;
	bool has_begun;
	double reaped_cpu_seconds, reaped_daemon_seconds;
	double daemon_seconds_before;
};

/* Call it before each run is forked. The first call takes a zeroed struct. */
void offspring_begin_run(struct offspring *offspring);
void offspring_close(struct offspring *offspring);

/*
 * Reaps the children that have ended, but stops on reaching the pid `spared`, which may be 0 for
 * none.
 */
void offspring_reap(struct offspring *offspring, pid_t spared);

struct census {
	double cpu_seconds;    /* the CPU time of the current run's processes so far */
	double daemon_seconds; /* the CPU time that processes of earlier runs used meanwhile */
	bool any_left;	       /* some process of the current run is still there */
};

/* Call this only after the command itself has ended. */
struct census offspring_census(struct offspring *offspring);
