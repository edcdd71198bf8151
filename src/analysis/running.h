/* One row's figures over any number of samples. */
#pragma once

#include "model/rollup.h"

struct running {
	struct flow_sum sum; /* its rates are rates times seconds */
	struct weighted_mean gauges[GAUGE_COUNT];
	double max[DIRECTIONS];
	double seconds;
	double counted_seconds;
	double last_seconds;
	bool last_was_brief; /* too short for its rate to be a maximum */
};

struct running running_start(void);
void running_add(struct running *running, const struct row *row, double seconds);

/* Its rates are means over so many seconds. */
struct flow running_flow(const struct running *running, double counted_seconds);
