/* The reads from DRAM, the stalls and the CPU time of a COMMAND and its children. */
#pragma once

#include <sys/types.h>

#include "counter/core_event.h"
#include "model/row.h"

/* A zeroed struct counts nothing. */
struct command_reads {
	struct command_event *events;
	size_t count;
	bool is_pinned;	  /* neither a trial nor another tool can take the counters in turn */
	unsigned skipped; /* a bit for each role that is not opened */
	struct {
		double lines, running_ns, enabled_ns;
	} taken; /* as of the last command_reads_take() */
};

/*
 * Counting begins at the command's exec. `sampled` is the event with which the COMMAND is being
 * sampled, or NULL; what that tells is not counted again. After a failure, there is only CPU time.
 * `is_inherited` says that the sampler's events follow the COMMAND, and so are on no counter yet.
 */
int command_reads_open(struct command_reads *reads, struct machine *machine, pid_t command,
		       const struct core_event *sampled, bool is_inherited, struct diag *diag);
void command_reads_close(struct command_reads *reads);

/*
 * The kinds of stall that can be sampled with this event, as for core_event_add_stalls(). They
 * leave the counters that it and any COMMAND need for bytes.
 */
unsigned command_reads_room_for_stalls(const struct machine *machine,
				       const struct core_event *sampled);

/* For checking the event: counts the calling thread's reads. */
int command_reads_open_own(struct command_reads *reads, const char *root,
			   const struct core_event *event);

bool command_reads_has_stalls(const struct command_reads *reads);

/* The counts so far, which may have missed some of the run. */
struct own_counts {
	double cpu_seconds, lines;
	struct cycles cycles;
};

struct own_counts command_reads_counts(const struct command_reads *reads);

/* The reads since the last call. */
struct flow command_reads_take(struct command_reads *reads);

/* Whether events that counted for so long have seen most of a command's CPU time. */
bool counts_follow(double counted_seconds, double cpu_seconds);

/*
 * The bytes read so far, or NAN if the events missed too much of the run. That is judged against
 * `cpu_seconds`, the CPU time that the command has used.
 */
double command_reads_bytes(const struct command_reads *reads, double cpu_seconds);

/*
 * The share of those bytes that another socket's memory served, or on AMD another node's; or NAN.
 */
double command_reads_remote_share(const struct command_reads *reads);
