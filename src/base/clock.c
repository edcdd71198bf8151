#include "base/clock.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

#define LONGEST_DISTANCE_SECONDS 1e10

enum { DATE_LENGTH = 10, DAYS_TRIED = 2 };

/*
 * Converts a local time, taken as summer time or as standard time. Returns -1 if the clock never
 * showed it.
 */
static int64_t when_clock_showed(struct tm wanted, bool is_summer)
{
	struct tm found = wanted;
	time_t seconds;

	found.tm_isdst = is_summer;
	seconds = mktime(&found);
	if (seconds < 0 || found.tm_mday != wanted.tm_mday || found.tm_hour != wanted.tm_hour ||
	    found.tm_min != wanted.tm_min)
		return -1;
	return seconds * US_PER_SECOND;
}

static bool parse_local(const char *text, struct typed_time *typed)
{
	static const char *const forms[] = { "%H:%M:%S",    "%H:%M",	"%F %H:%M:%S", "%F %H:%M",
					     "%FT%H:%M:%S", "%FT%H:%M", "%F" };

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		const char *rest;

		typed->local = (struct tm){ 0 };
		rest = strptime(text, forms[i], &typed->local);
		if (!rest || *rest)
			continue;
		typed->kind = strchr(forms[i], 'F') ? TYPED_DATED : TYPED_BARE;
		typed->precision_us *= strchr(forms[i], 'S') ? 1 :
				       strchr(forms[i], 'M') ? 60 :
							       86400;
		return typed->kind == TYPED_BARE ?
			       typed->local.tm_sec < 60 :
			       when_clock_showed(typed->local, false) >= 0 ||
				       when_clock_showed(typed->local, true) >= 0;
	}
	return false;
}

/* Also accepts a duration in two parts, such as 1h30m, because imctop itself prints those. */
static bool parse_distance(const char *text, double *seconds)
{
	size_t first = strcspn(text, "dhm") + 1;
	double rest;

	if (parse_duration(text, seconds))
		return true;
	if (first >= strlen(text) || !strchr("hms", text[strlen(text) - 1]) ||
	    !parse_duration(text + first, &rest) ||
	    !parse_duration(formatted("%.*s", (int)first, text), seconds))
		return false;
	*seconds += rest;
	return true;
}

/* The time of day of `wanted`, on the date that is `days` days after the date of `time_us`. */
static struct tm on_day(struct tm wanted, int64_t time_us, int days)
{
	struct tm date = clock_local(time_us);

	date.tm_mday += days;
	timegm(&date); /* only to normalise the date */
	wanted.tm_year = date.tm_year;
	wanted.tm_mon = date.tm_mon;
	wanted.tm_mday = date.tm_mday;
	return wanted;
}

/* Replaces a leading "today" or "yesterday" with that date. The result may be temporary text. */
static const char *with_date(const char *text)
{
	static const char *const days_ago[] = { "today", "yesterday" };

	for (size_t i = 0; i < COUNT_OF(days_ago); i++) {
		struct tm date;

		if (strncasecmp(text, days_ago[i], strlen(days_ago[i])) != 0)
			continue;
		date = on_day((struct tm){ 0 }, clock_ns(CLOCK_REALTIME) / NS_PER_US, -(int)i);
		return formatted("%04d-%02d-%02d%s", date.tm_year + 1900, date.tm_mon + 1,
				 date.tm_mday, text + strlen(days_ago[i]));
	}
	return text;
}

bool typed_time_parse(const char *text, struct typed_time *typed)
{
	double seconds;

	*typed = (struct typed_time){ .kind = TYPED_EXACT, .precision_us = US_PER_SECOND };
	if (*text != '+' && *text != '-')
		return parse_time(text, &typed->us) || parse_local(with_date(text), typed);
	if (!parse_distance(text + 1, &seconds) || seconds > LONGEST_DISTANCE_SECONDS)
		return false;
	typed->kind = *text == '+' ? TYPED_FROM_START : TYPED_FROM_END;
	typed->us = llround(seconds * 1e6);
	return true;
}

/* The occurrence nearest to `pivot_us` on the requested side of it, or else on the other side. */
static int64_t nearest_occurrence(const struct typed_time *typed, int64_t pivot_us, bool is_after)
{
	int64_t before = -1, after = INT64_MAX;

	for (int days = -DAYS_TRIED; days <= DAYS_TRIED; days++) {
		struct tm wanted = typed->kind == TYPED_BARE ?
					   on_day(typed->local, pivot_us, days) :
					   typed->local;

		for (int is_summer = 0; is_summer < 2; is_summer++) {
			int64_t us = when_clock_showed(wanted, is_summer);

			if (us <= pivot_us)
				before = us > before ? us : before;
			else
				after = us < after ? us : after;
		}
	}
	return after < INT64_MAX && (is_after || before < 0) ? after : before;
}

int64_t typed_time_resolve(const struct typed_time *typed, struct span span, int64_t after_us)
{
	switch (typed->kind) {
	case TYPED_FROM_START:
		return span.first_us + typed->us;
	case TYPED_FROM_END:
		return span.last_us > typed->us ? span.last_us - typed->us : 0;
	case TYPED_DATED:
	case TYPED_BARE:
		return nearest_occurrence(typed, after_us < 0 ? span.last_us : after_us,
					  after_us >= 0);
	default:
		return typed->us;
	}
}

int64_t interval_number(int64_t time_us, int64_t length_us)
{
	/* Only the remainder counts, so that the end of summer time does not join two hours. */
	return (time_us + clock_local(time_us).tm_gmtoff * US_PER_SECOND % length_us) / length_us;
}

bool local_time_is_ambiguous(int64_t time_us)
{
	int64_t standard = when_clock_showed(clock_local(time_us), false),
		summer = when_clock_showed(clock_local(time_us), true);

	return standard >= 0 && summer >= 0 && standard != summer;
}

const char *format_span(struct span span)
{
	bool is_brief = span.last_us - span.first_us < 10 * US_PER_SECOND;
	const char *first = format_local_time(span.first_us, true, is_brief),
		   *last = format_local_time(span.last_us, true, is_brief);

	return formatted("%s to %s", first,
			 strncmp(first, last, DATE_LENGTH) == 0 ? last + DATE_LENGTH + 1 : last);
}
