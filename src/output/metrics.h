/* The stream so far, as Prometheus's text format. */
#pragma once

#include "base/buffer.h"
#include "model/record.h"

/* A zeroed one has seen nothing. */
struct metrics {
	struct record last;
	struct row_counters *counters; /* for each of its rows */
	bool starts_anew;
};

void metrics_take(struct metrics *metrics, const struct record *record);

/* Without `figures`, only what was measured and when. */
void metrics_write(const struct metrics *metrics, bool running, bool figures, struct buffer *out);
void metrics_free(struct metrics *metrics);
