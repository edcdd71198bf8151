/* Running figures over any number of samples, in constant memory. */
#pragma once

#include "sample/trend.h"

/* The figures that the dashboard shows beside the present ones. */
struct running {
	int64_t bytes[DIRECTIONS];
	double mean[DIRECTIONS];
	double max[DIRECTIONS];
	double seconds;
	enum quality quality;
};

struct stats;

struct stats *stats_new(void);
void stats_free(struct stats *stats);
void stats_add(struct stats *stats, const struct sample *sample);

struct running stats_running(const struct stats *stats);
const struct trend *stats_trend(const struct stats *stats);

/* Fills in a summary for the caller to free. Returns false, and nothing, if there was no sample. */
bool stats_summarise(struct stats *stats, struct sample *summary);

/* Adds to a summary its figures net of the `idle` traffic. */
void summary_subtract_baseline(struct sample *summary, const struct flow *idle,
			       double idle_seconds);

/* Takes the exit status and the baseline from a `recorded` summary, if it is of the same samples.
 */
void summary_adopt(struct sample *summary, const struct sample *recorded);
