/* One row's figures over any number of samples. */
#pragma once

#include "model/rollup.h"

struct running {
	struct flow_sum sum; /* its rates are rates times seconds */
	struct weighted_mean gauges[GAUGE_COUNT];
	double max[DIRECTIONS];
	int64_t max_time_us, max_socket;
	double near_limit_seconds;
	/* While it was near: its share of its peak, and that of the rest of the machine. */
	struct weighted_mean when_near, rest_when_near;
	double seconds;
	double counted_seconds;
	double usual_seconds; /* of the last one that was not brief */
	bool has_lost_nearness;
	bool last_was_brief;
};

/* Whether it is too short for its rate to be a maximum. */
bool interval_is_brief(double seconds, double usual_seconds);

struct running running_start(void);
void running_add(struct running *running, const struct record *sample, const struct row *row);

/* Its rates are means over so many seconds. */
struct flow running_flow(const struct running *running, double counted_seconds);

/* The rest is for an array with one for each row of a layout. The caller frees it. */
struct running *running_rows(const struct record *sample);
void running_add_rows(struct running *all, const struct record *sample);

/* Replaces the figures of a record that has only that layout. */
void running_write_rows(const struct running *all, struct record *sum);
