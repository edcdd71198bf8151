/* A time as people type it, which may mean something only beside a recording. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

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
	int64_t us;	      /* an exact time, or a distance */
	struct tm local;      /* a dated or a bare one */
	int64_t precision_us; /* by which it may miss a span that it was meant for */
};

bool typed_time_parse(const char *text, struct typed_time *typed);

/* A bare time is its first occurrence past `after_us`; or if that is negative, its latest. */
int64_t typed_time_resolve(const struct typed_time *typed, struct span span, int64_t after_us);

/* Whether the local clock showed it twice, as when summer time ends. */
bool local_time_is_ambiguous(int64_t time_us);

/* As in "2026-12-24 03:00:00 to 11:00:00", in local time. The text is temporary. */
const char *format_span(struct span span);
