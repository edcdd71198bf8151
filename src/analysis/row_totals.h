/* One row's figures over any number of samples. */
#pragma once

#include "model/rollup.h"

struct row_totals {
	struct flow_sum sum; /* its rates are multiplied by seconds, for averaging */
	struct weighted_mean gauges[GAUGE_COUNT];
	double max_rate;
	int64_t max_time_us, max_socket;
	double near_limit_seconds;
	/*
	 * Mean utilization of the row, and of the rest of the machine, while the row was near its
	 * limit.
	 */
	struct weighted_mean when_near, rest_when_near;
	double seconds;
	double counted_seconds;
	double usual_seconds; /* the length of the last sample that was not brief */
	bool has_lost_nearness;
	bool last_was_brief;
};

struct row_totals row_totals_start(void);
void row_totals_add(struct row_totals *totals, const struct record *sample, const struct row *row);

/* The flow's rates are means over `counted_seconds`. */
struct flow row_totals_flow(const struct row_totals *totals, double counted_seconds);

/*
 * The functions below work on an array with one element for each row of a layout. The caller frees
 * the array.
 */
struct row_totals *row_totals_for_rows(const struct record *sample);
void row_totals_add_rows(struct row_totals *all, const struct record *sample);

/* Replaces the figures in `sum`, which must have the same layout and no listed rows. */
void row_totals_write_rows(const struct row_totals *all, struct record *sum);
