/* Times as people type them. Some, such as 03:00 or +90s, are relative to a recording's span. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/compare.h"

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
