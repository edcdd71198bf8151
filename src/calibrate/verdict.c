#include "calibrate/verdict.h"

/* Caches keep a little of the buffers, and prefetchers and page walks add a little. */
#define TOLERANCE 0.1

enum { LEAST_TIMES_THE_CACHES = 4 };

double check_ratio(const struct check *check)
{
	if (check->counted_bytes == UNKNOWN || check->known_bytes <= 0)
		return NAN;
	return round((double)check->counted_bytes / (double)check->known_bytes * 1e6) / 1e6;
}

double calibration_peak(const struct calibration *calibration)
{
	return fmax(calibration->read_rate, calibration->copy_rate);
}

bool calibration_defeats_caches(const struct calibration *calibration)
{
	return calibration->buffer_bytes >= LEAST_TIMES_THE_CACHES * calibration->cache_bytes;
}

static void conclude(struct calibration *calibration, enum agreement verdict, const char *reason)
{
	calibration->verdict = verdict;
	calibration->reason = reason;
}

void calibration_judge(struct calibration *calibration)
{
	double reads = check_ratio(&calibration->reads), writes = check_ratio(&calibration->writes);

	if (isnan(reads))
		conclude(calibration, VERDICT_UNCHECKED, "there were no counts to compare");
	else if (calibration->quality > QUALITY_ESTIMATED)
		conclude(calibration, VERDICT_UNCHECKED,
			 "some of the traffic went uncounted; try again");
	else if (!calibration_defeats_caches(calibration))
		conclude(calibration, VERDICT_UNCHECKED, "the caches served some of the load");
	else if (fabs(reads - 1) > TOLERANCE || fabs(writes - 1) > TOLERANCE)
		conclude(
			calibration, VERDICT_DISAGREES,
			"the counters are over 10% from the known bytes. If nothing else was running, "
			"do not trust them here, and please report it");
	else
		conclude(calibration, VERDICT_AGREES,
			 "the counters are within 10% of the known bytes");
}
