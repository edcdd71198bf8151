/* Strict parsers for numbers in text. Each returns false for anything but a whole valid value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Decimal, or hexadecimal after 0x. */
bool parse_unsigned(const char *text, uint64_t most, uint64_t *value);

/* Parses "N" or "N-M" at *cursor, and moves the cursor past it. */
bool parse_range(const char **cursor, uint64_t most, uint64_t *first, uint64_t *last);

/* A finite decimal number that is not negative, such as 6.1e-5. */
bool parse_decimal(const char *text, double *value);

/* 2, 0.5, 100ms, 1m: seconds unless a unit follows. */
bool parse_duration(const char *text, double *seconds);

/* 51.2GB/s, 50GiB, 5e10: bytes per second unless a unit follows. */
bool parse_rate(const char *text, double *bytes_per_second);

#define KERNEL_SERIES(major, minor) ((major)*1000U + (minor))

/*
 * Parses the major and minor version at the start of a Linux release, such as 6.12 or
 * 6.1.0-13-amd64.
 */
bool parse_kernel_series(const char *text, unsigned *series);
