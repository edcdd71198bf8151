/* Detects stuck counters. DRAM is never wholly idle, so a lasting 0 is not a measurement. */
#pragma once

#include "model/record.h"

/* What is remembered of one channel. It starts zeroed. */
struct stuck_counters {
	double seconds[DIRECTIONS]; /* how long the count has been 0 */
	double reported_seconds;    /* how long the channel has been reported as stuck */
	bool has_moved[DIRECTIONS];
	bool stuck;	      /* set by the caller: a counter has not moved since it jumped */
	bool needs_reopening; /* for the caller: opening its counters again may start them */
};

/*
 * Marks the figures as unknown for channels that have counted nothing for too long, and adds a
 * warning with the likely `cause`. `states` has an entry for each row.
 */
void stuck_counters_judge(struct stuck_counters *states, struct record *sample, const char *cause);

/*
 * The same for an estimate, which sees only the cores. One socket's cores may really be idle, so
 * this acts only if all sockets count nothing. A command may be idle too, so its counters are
 * trusted once they have counted anything.
 */
void stuck_counters_judge_estimate(struct stuck_counters *states, struct record *sample,
				   const char *cause, bool of_command);
