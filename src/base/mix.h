/* The most that some memory can move depends on the mix of reads and writes. */
#pragma once

#include <math.h>

/* Limits in bytes per second. Each is NAN if unknown, or 0 in a plan or a calibration. */
struct mix_limits {
	double read, write;
	double copy; /* all of the traffic while copying, about a third of which is writes */
};

static inline struct mix_limits mix_limits_times(struct mix_limits limits, double factor)
{
	return (struct mix_limits){ round(limits.read * factor), round(limits.write * factor),
				    round(limits.copy * factor) };
}
