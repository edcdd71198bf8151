#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct suffix {
	const char *name;
	double factor;
};

static bool take_unsigned(const char **cursor, uint64_t most, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)**cursor))
		return false;
	errno = 0;
	*value = strtoull(*cursor, &end, strncasecmp(*cursor, "0x", 2) == 0 ? 16 : 10);
	*cursor = end;
	return errno == 0 && *value <= most;
}

bool parse_unsigned(const char *text, uint64_t most, uint64_t *value)
{
	return take_unsigned(&text, most, value) && *text == '\0';
}

bool parse_range(const char **cursor, uint64_t most, uint64_t *first, uint64_t *last)
{
	if (!take_unsigned(cursor, most, first))
		return false;
	*last = *first;
	if (**cursor != '-')
		return true;
	++*cursor;
	return take_unsigned(cursor, most, last) && *first <= *last;
}

static bool take_decimal(const char **cursor, double *value)
{
	const char *start = *cursor;
	char *end;

	if ((!isdigit((unsigned char)*start) && *start != '.') || strncasecmp(start, "0x", 2) == 0)
		return false;
	*value = strtod(start, &end);
	*cursor = end;
	return end != start && isfinite(*value);
}

bool parse_decimal(const char *text, double *value)
{
	return take_decimal(&text, value) && *text == '\0';
}

static bool parse_with_suffix(const char *text, const struct suffix *suffixes, const char *ending,
			      double *value)
{
	if (!take_decimal(&text, value))
		return false;
	text += *text == ' ';
	for (; suffixes->name; suffixes++) {
		size_t length = strlen(suffixes->name);

		if (strncmp(text, suffixes->name, length) == 0 &&
		    (text[length] == '\0' || strcmp(text + length, ending) == 0)) {
			*value *= suffixes->factor;
			return isfinite(*value);
		}
	}
	return false;
}

bool parse_duration(const char *text, double *seconds)
{
	static const struct suffix units[] = {
		{ "", 1 },   { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 }, { "s", 1 },
		{ "m", 60 }, { "h", 3600 },  { "d", 86400 }, { NULL, 0 },
	};

	return parse_with_suffix(text, units, "", seconds);
}

bool parse_rate(const char *text, double *bytes_per_second)
{
	/* Case matters: Gb/s is bits, and taking it for bytes would be wrong eightfold. */
	static const struct suffix units[] = {
		{ "", 1 },	   { "B", 1 },	      { "kB", 1e3 },	 { "KB", 1e3 },
		{ "MB", 1e6 },	   { "GB", 1e9 },     { "TB", 1e12 },	 { "M", 1e6 },
		{ "G", 1e9 },	   { "T", 1e12 },     { "KiB", 0x1p10 }, { "MiB", 0x1p20 },
		{ "GiB", 0x1p30 }, { "TiB", 0x1p40 }, { NULL, 0 },
	};

	return parse_with_suffix(text, units, "/s", bytes_per_second);
}

bool parse_kernel_series(const char *text, unsigned *series)
{
	uint64_t major, minor;

	if (!take_unsigned(&text, 999, &major) || *text++ != '.' ||
	    !take_unsigned(&text, 999, &minor))
		return false;
	*series = KERNEL_SERIES((unsigned)major, (unsigned)minor);
	return true;
}
