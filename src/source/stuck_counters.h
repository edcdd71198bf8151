/* Counters that stand still. No running machine is that quiet, so their 0 is no measurement. */
#pragma once

#include "model/record.h"

/* What is remembered of one channel. It starts zeroed. */
struct stuck_counters {
	double seconds[DIRECTIONS]; /* for which the count has been 0 */
	bool has_read;
	bool stuck; /* for the caller to set: a counter has not moved since it leapt */
};

/*
 * Takes the figures away from those of the sample's channels that have stood still for too long,
 * and warns of them with the likely `cause`. There is one state for each row.
 */
void stuck_counters_judge(struct stuck_counters *states, struct record *sample, const char *cause);

/*
 * The same for an estimate, which sees only the cores: one socket's can well be idle, and so can a
 * command, once it has shown that the counters work.
 */
void stuck_counters_judge_estimate(struct stuck_counters *states, struct record *sample,
				   bool of_command);
