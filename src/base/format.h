/* Numbers, times and the axes of graphs, for people. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

/* Numbers and times as temporary text (see text.h). None of it follows the locale. */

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

/* Round figures for the axes of graphs. */

/* Rounds up to 1, 2 or 5 times a power of ten. */
double round_step(double least);

/*
 * Rounds `value` up to 1, 2, 4, 6 or 8 times a power of ten, counted in `unit`. Half of such a
 * scale is a round number too.
 */
double round_scale(double value, double unit);

/*
 * Rounds up to a familiar length of time, such as 5 s or 2 h, that is a multiple of `unit_us`.
 * `unit_us` must itself be such a length.
 */
int64_t round_length(int64_t least_us, int64_t unit_us);

/* The first time, at or after `time_us`, at which the local clock shows a multiple of the step. */
int64_t next_tick(int64_t time_us, int64_t step_us);

/*
 * The shortest label that tells a tick from its neighbours: 03:00, 03:00:20, or at midnight the
 * date.
 */
const char *format_tick(int64_t time_us, int64_t step_us);
