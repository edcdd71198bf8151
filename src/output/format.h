/* Numbers and times as text. None of it follows the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum unit { UNIT_AUTO, UNIT_MB, UNIT_GB, UNIT_MIB, UNIT_GIB, UNIT_COUNT };

extern const char *const unit_names[UNIT_COUNT];

/* Short text, returned by value so that a call can be an argument of printf(3). */
struct label {
	char text[40];
};

/* For people. An unknown value gives "-". */
enum unit unit_for_rate(enum unit unit, double bytes_per_second); /* resolves UNIT_AUTO */
double unit_bytes(enum unit unit);
struct label format_figure(double value); /* about four digits: 9.87, 123.4 */
struct label format_rate(double bytes_per_second, enum unit unit);		 /* 12.34 GB/s */
struct label format_peak(double bytes_per_second, bool assumed, enum unit unit); /* ~51.20 GB/s */
struct label format_bytes(int64_t bytes, enum unit unit);			 /* 1.50 TB */
struct label format_percent(double share);					 /* 72% */
struct label format_latency(double seconds);					 /* 30.1 ns */
struct label format_duration(double seconds); /* 250 ms, 1.5 s, 2m05s */
struct label format_local_time(int64_t time_us, bool with_date, bool with_milliseconds);

/* For machines. Each writes at most 40 bytes, with no NUL, and returns how many. */
size_t format_number(char *to, double value); /* finite; reads back to the same double */
size_t format_count(char *to, uint64_t value);
size_t format_time(char *to, int64_t time_us); /* RFC 3339 in UTC */

/* RFC 3339, from 1970 to 9999. */
bool parse_time(const char *text, int64_t *time_us);
