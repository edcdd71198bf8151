/*
 * Compares what counters saw with the bytes of a known load, beside other traffic. The check at the
 * start and --calibrate both judge by it.
 */
#pragma once

#include "model/row.h"

/* A time in which the counters ran, and imctop moved a known number of bytes or none. */
struct check_window {
	struct flow flow;
	int64_t known_bytes;
	double seconds; /* how long imctop's load ran */
	bool is_near_limit;
};

/* Each pair of windows, one with a load and one without, gives a ratio. Zero-initialize this. */
struct comparison {
	int pairs;
	double mean, squared_deviations; /* of the ratios */
	/* The mean of what a ratio would lose if the other traffic gave way to the load. */
	double displacement;
	double known_bytes, counted_bytes;
};

/* The ratios that are accepted, and the fewest pairs that may decide. */
struct tolerance {
	double lowest, highest;
	int pairs_to_accept, pairs_to_refuse;
};

/*
 * The bytes of `loaded`, minus what the rate of `idle` gives in that time. The result can be
 * negative, and is NAN if the bytes were not counted.
 */
double net_bytes(const struct flow *loaded, const struct flow *idle, enum direction direction);

/* Does nothing if this direction was not counted. */
void comparison_add(struct comparison *comparison, const struct check_window *loaded,
		    const struct flow *idle, enum direction direction);

/* True if the ratio is surely within the tolerance, and false if it is surely outside. */
enum flag comparison_judge(const struct comparison *comparison, const struct tolerance *tolerance);

/*
 * Whether the counters surely did not respond to the load. That is true of a clock. It can also be
 * true of one direction of a full memory, where our load takes the place of other traffic.
 */
bool comparison_shows_no_response(const struct comparison *comparison,
				  const struct tolerance *tolerance);

/* Never negative; UNKNOWN without a pair. */
int64_t comparison_counted_bytes(const struct comparison *comparison);

/* The counted bytes divided by the known bytes; NAN without a pair. */
double comparison_ratio(const struct comparison *comparison);
