/* What the counters among the metrics stand at. They cover what the next summary will. */
#pragma once

#include "analysis/episodes.h"
#include "output/roster.h"

struct row_counts {
	int64_t bytes[DIRECTIONS];
	double uncounted_seconds;
	double scaled_seconds;
};

struct period {
	struct row_counts *rows; /* for each of the layout */
	struct roster cgroups, groups;
	int64_t unattributed_bytes;
};

/* A zeroed one has seen nothing. */
struct metric_counts {
	struct record last;	  /* the layout of the latest sample */
	struct episodes episodes; /* of the last sample alone */
	struct period period;
	struct period last_run; /* it takes the period's place if that run was a COMMAND's */
	bool starts_anew;
};

void metric_counts_take(struct metric_counts *counts, const struct record *record);
void metric_counts_free(struct metric_counts *counts);
