/*
 * Single bursts scatter widely, so a figure is the median of an interval's bursts. This makes no
 * system call, so tests can script it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BURST_LOG_LIMIT = 256 };

/* The results of one kind of burst, the oldest first. A zeroed log is empty. */
struct burst_log {
	double values[BURST_LOG_LIMIT];
	size_t count;
	size_t fresh;	 /* how many of them came in this interval */
	unsigned stride; /* in a long interval, this many values are skipped after each one kept */
	unsigned skipped;
	int64_t last_ns;
};

/* NAN, the result of a burst that was disturbed, is left out. */
void burst_log_add(struct burst_log *log, double value, int64_t now_ns);

/*
 * Ends the interval, and returns the median of its bursts. If it has fewer than `least`, the latest
 * bursts of earlier intervals are added. Returns NAN if there are still fewer than half of `least`.
 */
double burst_log_take(struct burst_log *log, size_t least, int64_t now_ns);
