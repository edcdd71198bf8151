/* How figures add up: channels to sockets, sockets to the machine, and samples to a summary. */
#pragma once

#include "sample/sample.h"

/* A mean of known values, by weight. */
struct weighted_mean {
	double sum;
	double weight;
};

void weighted_mean_add(struct weighted_mean *mean, double value, double weight);
double weighted_mean_of(const struct weighted_mean *mean);

struct flow_sum {
	struct flow flow;
	enum quality worst_counted, worst_uncounted;
	bool any_counted, any_uncounted;
	struct weighted_mean latency, page_hits;
};

struct flow_sum flow_sum_start(void);

/* An `empty` part adds its numbers, but has no say in the quality. */
void flow_sum_add(struct flow_sum *sum, const struct flow *part, bool empty);
struct flow flow_sum_result(const struct flow_sum *sum);

/* Works out the flows of the sockets and the machine from those of the channels. */
void sample_roll_up(struct sample *sample);

/* Whether the machine or a socket moved far more than its derived peak allows. */
bool sample_disproves_peak(const struct sample *sample);

/* Works out every utilization from the flows and the peaks, and warns if those are wrong. */
void sample_rate_against_peaks(struct sample *sample);

/* Replaces the machine's peak with the user's. */
void sample_set_user_peak(struct sample *sample, double bytes_per_second);

/* Whether memory is likely to be the bottleneck. */
bool limit_is_near(const struct limit *limit);
