/* Numbers and times as temporary text (see text.h). None of it follows the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

enum unit { UNIT_AUTO, UNIT_MB, UNIT_GB, UNIT_MIB, UNIT_GIB, UNIT_COUNT };

extern const char *const unit_names[UNIT_COUNT];

enum unit unit_for_rate(enum unit unit, double bytes_per_second); /* resolves UNIT_AUTO */
double unit_bytes(enum unit unit);

/* For people. An unknown value gives "-". */
const char *format_figure(double value); /* about four digits: 9.87, 123.4 */
const char *format_rate(double bytes_per_second, enum unit unit);		/* 12.34 GB/s */
const char *format_peak(double bytes_per_second, bool assumed, enum unit unit); /* ~51.20 GB/s */
const char *format_bytes(int64_t bytes, enum unit unit);			/* 1.50 TB */
const char *format_count(int64_t count);
const char *format_percent(double share);   /* 72% */
const char *format_latency(double seconds); /* 30.1 ns */
const char *format_watts(double watts);
const char *format_duration(double seconds); /* 250 ms, 1.5 s, 2m05s */
const char *format_local_time(int64_t time_us, bool with_date, bool with_milliseconds);

/* For programs: a finite number that reads back to the same double, and RFC 3339 in UTC. */
void buffer_put_digits(struct buffer *to, const char *before, uint64_t value, int least_digits);
void buffer_put_number(struct buffer *to, double value);
void buffer_put_time(struct buffer *to, int64_t time_us);

/* Parses an RFC 3339 time in the years 1970 to 9999. */
bool parse_time(const char *text, int64_t *time_us);
