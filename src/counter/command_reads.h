/* The bytes that a COMMAND and its children read from DRAM, by counting their cores' events. */
#pragma once

#include <sys/types.h>

#include "counter/core_event.h"
#include "model/row.h"

/* A zeroed struct counts nothing. */
struct command_reads {
	struct command_event *events;
	size_t count;
	struct {
		double lines, running_ns, enabled_ns;
	} taken; /* as of the last command_reads_take() */
};

/* Counting begins at the command's exec. After a failure it counts nothing. */
int command_reads_open(struct command_reads *reads, struct machine *machine, pid_t command,
		       bool with_remote, struct diag *diag);
void command_reads_close(struct command_reads *reads);

/* For checking the event: counts the calling thread's reads. */
int command_reads_open_own(struct command_reads *reads, const char *root,
			   const struct core_event *event);

/* The reads since the last call. */
struct flow command_reads_take(struct command_reads *reads);

/*
 * The bytes read so far, or NAN if the events missed too much of the run. That is judged against
 * `cpu_seconds`, the CPU time that the command has used.
 */
double command_reads_bytes(const struct command_reads *reads, double cpu_seconds);

/*
 * The share of those bytes that another socket's memory served, or on AMD another node's; or NAN.
 */
double command_reads_remote_share(const struct command_reads *reads);
