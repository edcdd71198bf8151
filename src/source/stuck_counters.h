/*
 * Detects stuck counters. A running machine always has traffic, so a lasting 0 is not a
 * measurement.
 */
#pragma once

#include "model/record.h"

/* What is remembered of one channel. It starts zeroed. */
struct stuck_counters {
	double seconds[DIRECTIONS]; /* how long the count has been 0 */
	bool has_read;
	bool stuck; /* set by the caller: a counter has not moved since it jumped */
};

/*
 * Marks the figures as unknown for channels that have counted nothing for too long, and adds a
 * warning with the likely `cause`. `states` has an entry for each row.
 */
void stuck_counters_judge(struct stuck_counters *states, struct record *sample, const char *cause);

/*
 * The same for an estimate, which sees only the cores. One socket's cores may really be idle, so
 * this acts only if all sockets count nothing. A command may be idle too, so its counters are
 * trusted once they have counted a read.
 */
void stuck_counters_judge_estimate(struct stuck_counters *states, struct record *sample,
				   bool of_command);
