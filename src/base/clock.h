/* Time, in nanoseconds throughout. */
#pragma once

#include <stdint.h>
#include <time.h>

#define US_PER_SECOND INT64_C(1000000) /* records store times in microseconds */
#define US_PER_DAY (86400 * US_PER_SECOND)
#define YEAR_10000 INT64_C(253402300800) /* in seconds; no time that we read reaches it */
#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* One moment on the three clocks that a sample needs. */
struct instant {
	int64_t monotonic_ns;
	int64_t suspended_ns; /* time spent suspended since boot */
	int64_t wall_ns;
};

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline double clock_seconds(int64_t ns)
{
	return (double)ns / (double)NS_PER_SECOND;
}

static inline struct timespec clock_timespec(int64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

static inline struct instant clock_instant(void)
{
	struct instant now;

	/* Preemption between two of the clocks would look like a suspend, so try again. */
	do {
		now.monotonic_ns = clock_ns(CLOCK_MONOTONIC);
		now.suspended_ns = clock_ns(CLOCK_BOOTTIME) - now.monotonic_ns;
		now.wall_ns = clock_ns(CLOCK_REALTIME);
	} while (clock_ns(CLOCK_MONOTONIC) - now.monotonic_ns > 10 * NS_PER_MS);
	return now;
}
