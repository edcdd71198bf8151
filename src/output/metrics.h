/* The stream so far, as Prometheus's text format. */
#pragma once

#include "base/buffer.h"
#include "output/metric_counts.h"

/* If `figures` is false, writes only what was measured and when. */
void metrics_write(const struct metric_counts *counts, bool running, bool figures,
		   struct buffer *out);
