/* Metrics for Prometheus. */
#pragma once

#include "analysis/blame.h"
#include "base/buffer.h"
#include "model/record.h"

/* The ranked rows of one scope that have a series in the metrics. A zeroed set is empty. */

struct member {
	struct row row; /* its counts only ever rise */
	struct name_list texts;
	double recent_weight;
};

struct series_set {
	struct member *members;
	size_t count;
};

/*
 * The current values of the counter metrics. They cover the same samples as the next summary will.
 */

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
	struct series_set cgroups, groups;
	int64_t unattributed_bytes;
	bool starts_anew;
};

void metric_counts_take(struct metric_counts *counts, const struct record *record);
void metric_counts_free(struct metric_counts *counts);

/* The stream so far, as Prometheus's text format. */

/* If `figures` is false, writes only what was measured and when. */
void metrics_write(const struct metric_counts *counts, bool running, bool figures,
		   struct buffer *out);
