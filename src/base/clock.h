/* Clocks, and times as people type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/arithmetic.h"

/* Time, in nanoseconds throughout. */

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

/* The local date and time of day. */
static inline struct tm clock_local(int64_t time_us)
{
	time_t seconds = (time_t)(time_us / US_PER_SECOND);
	struct tm parts = { 0 };

	localtime_r(&seconds, &parts);
	return parts;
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

/* Times as people type them. Some, such as 03:00 or +90s, are relative to a recording's span. */

#define TYPED_TIME_FORMS \
	"a time such as 03:00, \"2026-12-24 03:00\", 2026-12-24T03:00:00Z, yesterday, +90s or -10m"

/* In microseconds since the epoch. */
struct span {
	int64_t first_us, last_us;
};

/* The empty span, which ends before it begins. Widening it by a span gives that span. */
#define NO_SPAN ((struct span){ INT64_MAX, -1 })

static inline void span_widen(struct span *span, struct span part)
{
	span->first_us = MIN(span->first_us, part.first_us);
	span->last_us = MAX(span->last_us, part.last_us);
}

static inline bool span_overlaps(struct span a, struct span b)
{
	return a.first_us <= b.last_us && b.first_us <= a.last_us;
}

struct typed_time {
	enum {
		TYPED_NOTHING,
		TYPED_EXACT,
		TYPED_DATED,
		TYPED_BARE,
		TYPED_FROM_START,
		TYPED_FROM_END
	} kind;
	int64_t us;	 /* an exact time, or an offset from the start or the end */
	struct tm local; /* for TYPED_DATED, and for TYPED_BARE, which has no date */
	/*
	 * The precision with which the time was typed. It may miss the intended span by this much.
	 */
	int64_t precision_us;
};

bool typed_time_parse(const char *text, struct typed_time *typed);

/*
 * Returns the time in microseconds since the epoch. A time without a date means its first
 * occurrence after `after_us`; or, if `after_us` is negative, its last occurrence up to the end of
 * the span.
 */
int64_t typed_time_resolve(const struct typed_time *typed, struct span span, int64_t after_us);

/*
 * Numbers the intervals of this length on the local clock, and gives the one that holds the time.
 * A merged interval ends with the first sample whose end has another number than the one before.
 */
int64_t interval_number(int64_t time_us, int64_t length_us);

/* Whether the local clock showed this time twice, as it does when summer time ends. */
bool local_time_is_ambiguous(int64_t time_us);

/* As in "2026-12-24 03:00:00 to 11:00:00", in local time. The text is temporary. */
const char *format_span(struct span span);
