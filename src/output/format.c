#include "output/format.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

#define US_PER_SECOND 1000000
#define YEAR_10000 INT64_C(253402300800)

#define LABEL(...)                                   \
	__extension__({                              \
		struct label made;                   \
		TEXT_FORMAT(made.text, __VA_ARGS__); \
		made;                                \
	})

static const struct label unknown = { "-" };

const char *const unit_names[UNIT_COUNT] = { "auto", "MB", "GB", "MiB", "GiB" };

enum unit unit_for_rate(enum unit unit, double bytes_per_second)
{
	if (unit != UNIT_AUTO)
		return unit;
	return bytes_per_second > 0 && bytes_per_second < 1e9 ? UNIT_MB : UNIT_GB;
}

double unit_bytes(enum unit unit)
{
	static const double bytes[UNIT_COUNT] = { 1e9, 1e6, 1e9, 0x1p20, 0x1p30 };

	return bytes[unit];
}

struct label format_figure(double value)
{
	if (isnan(value))
		return unknown;
	if (value >= 1e8)
		return LABEL("%.2e", value);
	return LABEL("%.*f", value < 99.995 ? 2 : value < 9999.95 ? 1 : 0, value);
}

struct label format_rate(double bytes_per_second, enum unit unit)
{
	if (isnan(bytes_per_second))
		return unknown;
	unit = unit_for_rate(unit, bytes_per_second);
	return LABEL("%s %s/s", format_figure(bytes_per_second / unit_bytes(unit)).text,
		     unit_names[unit]);
}

struct label format_peak(double bytes_per_second, bool assumed, enum unit unit)
{
	return LABEL("%s%s", assumed ? "~" : "", format_rate(bytes_per_second, unit).text);
}

struct label format_bytes(int64_t bytes, enum unit unit)
{
	bool binary = unit == UNIT_MIB || unit == UNIT_GIB;
	double value = (double)bytes / (binary ? 0x1p20 : 1e6);
	const char *prefix = "MGTPE";

	if (bytes < 0)
		return unknown;
	/* Totals outgrow any one unit, so the choice decides only between powers of 10 and of 2. */
	for (; value >= 1000 && prefix[1]; prefix++)
		value /= binary ? 1024 : 1000;
	return LABEL("%s %c%sB", format_figure(value).text, *prefix, binary ? "i" : "");
}

struct label format_percent(double share)
{
	return isnan(share) ? unknown : LABEL("%.*f%%", share < 0.0995 ? 1 : 0, share * 100);
}

struct label format_latency(double seconds)
{
	return isnan(seconds) ? unknown : LABEL("%.*f ns", seconds < 1e-7, seconds * 1e9);
}

struct label format_duration(double seconds)
{
	double whole = round(seconds);

	if (isnan(seconds))
		return unknown;
	if (seconds > 0 && seconds < 0.9995)
		return LABEL("%.3g ms", seconds * 1e3);
	if (seconds < 99.5)
		return LABEL("%.3g s", seconds);
	if (whole < 3600)
		return LABEL("%.0fm%02.0fs", floor(whole / 60), fmod(whole, 60));
	return LABEL("%.0fh%02.0fm", floor(whole / 3600), floor(fmod(whole, 3600) / 60));
}

struct label format_local_time(int64_t time_us, bool with_date, bool with_milliseconds)
{
	time_t seconds = (time_t)(time_us / US_PER_SECOND);
	struct label label = unknown;
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(label.text, sizeof label.text, with_date ? "%F %T" : "%T", &parts);
	return with_milliseconds ? LABEL("%s.%03d", label.text, (int)(time_us / 1000 % 1000)) :
				   label;
}

static char *put_digits(char *to, uint64_t value, size_t digits)
{
	for (size_t i = digits; i-- > 0; value /= 10)
		to[i] = (char)('0' + value % 10);
	return to + digits;
}

size_t format_count(char *to, uint64_t value)
{
	size_t digits = 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		digits++;
	put_digits(to, value, digits);
	return digits;
}

size_t format_number(char *to, double value)
{
	/* printf(3) would dominate the cost of a sample, whose figures are whole or in nanoseconds.
	 */
	if (value >= 0 && value < 0x1p53 && value == (double)(int64_t)value)
		return format_count(to, (uint64_t)value);
	if (value >= 1e-4 && value < 1e6) {
		uint64_t billionths = (uint64_t)(value * 1e9 + 0.5);

		if ((double)billionths / 1e9 == value) {
			char *end = to + format_count(to, billionths / 1000000000);

			*end++ = '.';
			end = put_digits(end, billionths, 9);
			while (end[-1] == '0')
				end--;
			return (size_t)(end - to);
		}
	}
	for (int digits = 15;; digits++) {
		struct label label = LABEL("%.*g", digits, value);

		if (digits == 17 || strtod(label.text, NULL) == value)
			return (size_t)((char *)mempcpy(to, label.text, strlen(label.text)) - to);
	}
}

size_t format_time(char *to, int64_t time_us)
{
	enum { WHOLE_SECONDS = 20 }; /* the length up to and including the point */
	static time_t cached_second = -1;
	static char cached[WHOLE_SECONDS + 1];
	time_t second = (time_t)(time_us / US_PER_SECOND);
	struct tm parts;

	if (second != cached_second && gmtime_r(&second, &parts)) {
		strftime(cached, sizeof cached, "%FT%T.", &parts);
		cached_second = second;
	}
	*put_digits(mempcpy(to, cached, WHOLE_SECONDS), (uint64_t)time_us, 6) = 'Z';
	return WHOLE_SECONDS + 7;
}

bool parse_time(const char *text, int64_t *time_us)
{
	struct tm parts = { 0 };
	int64_t fraction = 0, seconds;
	long offset;

	text = strptime(text, "%Y-%m-%d", &parts);
	text = text && (*text == 'T' || *text == ' ') ? strptime(text + 1, "%H:%M:%S", &parts) :
							NULL;
	if (!text)
		return false;
	if (*text == '.')
		for (int64_t place = US_PER_SECOND / 10; isdigit((unsigned char)*++text);
		     place /= 10)
			fraction += (*text - '0') * place;
	text = strptime(text, "%z", &parts);
	offset = parts.tm_gmtoff;
	seconds = (int64_t)timegm(&parts) - offset;
	*time_us = seconds * US_PER_SECOND + fraction;
	return text && *text == '\0' && seconds >= 0 && seconds < YEAR_10000;
}
