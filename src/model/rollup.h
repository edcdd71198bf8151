/* How figures add up: a row's children to the row, and successive samples to a longer one. */
#pragma once

#include "model/record.h"

/* A weighted mean, which ignores unknown values. */
struct weighted_mean {
	double sum;
	double weight;
};

void weighted_mean_add(struct weighted_mean *mean, double value, double weight);
double weighted_mean_of(const struct weighted_mean *mean);

/* The weight in a mean that the gauge has if it is known throughout the row's `seconds`. */
double gauge_weight(enum gauge_id gauge, const struct row *row, double seconds);

/* Adds the gauge of a row that covers `seconds`. weighted_mean_of() gives the result. */
void gauge_add(struct weighted_mean *sum, enum gauge_id gauge, const struct row *row,
	       double seconds);

struct flow_sum {
	struct flow flow;
	enum quality worst_counted, worst_uncounted;
	bool any_counted, any_uncounted;
};

struct flow_sum flow_sum_start(void);

/*
 * An `empty` part, such as a channel with no DIMM, adds its numbers but does not affect the
 * quality.
 */
void flow_sum_add(struct flow_sum *sum, const struct flow *part, bool empty);
struct flow flow_sum_result(const struct flow_sum *sum);

/* Works out the flow and the gauges of every row that has children in the layout. */
void sample_roll_up(struct record *sample);
