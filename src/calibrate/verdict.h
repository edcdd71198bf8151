/* The outcome of --calibrate: a known load set against what the counters saw. */
#pragma once

#include "model/row.h"

enum agreement { VERDICT_UNCHECKED, VERDICT_AGREES, VERDICT_DISAGREES };

struct check {
	int64_t known_bytes;
	int64_t counted_bytes; /* net of the idle traffic; UNKNOWN without counters */
};

struct calibration {
	size_t threads;
	int64_t buffer_bytes;
	int64_t cache_bytes;
	double read_rate;
	double copy_rate;
	struct check reads;  /* while reading */
	struct check writes; /* while copying */
	enum quality quality;
	bool synthetic;
	enum agreement verdict;
	const char *reason;
};

/* Counted over known, or NAN. */
double check_ratio(const struct check *check);

/* The higher of the two rates. */
double calibration_peak(const struct calibration *calibration);

/* If not, the rates are partly those of the caches. */
bool calibration_defeats_caches(const struct calibration *calibration);

/* Sets the verdict and its reason from the rest. */
void calibration_judge(struct calibration *calibration);
