/*
 * The current values of the counter metrics. They cover the same samples as the next summary will.
 */
#pragma once

#include "analysis/episodes.h"
#include "output/roster.h"

struct row_counts {
	int64_t bytes[DIRECTIONS];
	double uncounted_seconds;
	double scaled_seconds;
};

/* A zeroed struct has seen no records. */
struct metric_counts {
	struct record last;	  /* the layout of the latest sample */
	struct episodes episodes; /* of the last sample alone */
	struct row_counts *rows;  /* one for each row of the layout */
	struct roster cgroups, groups;
	int64_t unattributed_bytes;
	bool starts_anew;
};

void metric_counts_take(struct metric_counts *counts, const struct record *record);
void metric_counts_free(struct metric_counts *counts);
