#include "base/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

static const char unknown[] = "-";

const char *const unit_names[UNIT_COUNT] = { "auto", "MB", "GB", "MiB", "GiB" };

enum unit unit_for_rate(enum unit unit, double bytes_per_second)
{
	if (unit != UNIT_AUTO)
		return unit;
	return bytes_per_second > 0 && bytes_per_second < 999.95e6 ? UNIT_MB : UNIT_GB;
}

double unit_bytes(enum unit unit)
{
	static const double bytes[UNIT_COUNT] = { 1e9, 1e6, 1e9, 0x1p20, 0x1p30 };

	return bytes[unit];
}

const char *format_figure(double value)
{
	if (isnan(value))
		return unknown;
	if (value >= 1e8)
		return formatted("%.2e", value);
	return formatted("%.*f", value < 99.995 ? 2 : value < 9999.95 ? 1 : 0, value);
}

const char *format_rate(double bytes_per_second, enum unit unit)
{
	if (isnan(bytes_per_second))
		return unknown;
	unit = unit_for_rate(unit, bytes_per_second);
	return formatted("%s %s/s", format_figure(bytes_per_second / unit_bytes(unit)),
			 unit_names[unit]);
}

const char *format_peak(double bytes_per_second, bool assumed, enum unit unit)
{
	return formatted("%s%s", assumed ? "~" : "", format_rate(bytes_per_second, unit));
}

const char *format_bytes(int64_t bytes, enum unit unit)
{
	bool binary = unit == UNIT_MIB || unit == UNIT_GIB;
	double value = (double)bytes / (binary ? 0x1p20 : 1e6);
	const char *prefix = "MGTPE";

	if (bytes < 0)
		return unknown;
	/* Totals outgrow any one unit, so the choice decides only between powers of 10 and of 2. */
	for (; value >= 999.95 && prefix[1]; prefix++)
		value /= binary ? 1024 : 1000;
	return formatted("%s %c%sB", format_figure(value), *prefix, binary ? "i" : "");
}

const char *format_count(int64_t count)
{
	return count < 0 ? unknown : formatted("%" PRId64, count);
}

const char *format_watts(double watts)
{
	return isnan(watts) ? unknown : formatted("%.1f W", watts);
}

const char *format_percent(double share)
{
	return isnan(share) ? unknown : formatted("%.*f%%", share < 0.0995 ? 1 : 0, share * 100);
}

const char *format_latency(double seconds)
{
	return isnan(seconds) ? unknown : formatted("%.*f ns", seconds < 1e-7, seconds * 1e9);
}

const char *format_duration(double seconds)
{
	double whole = round(seconds);

	if (isnan(seconds))
		return unknown;
	if (seconds > 0 && seconds < 0.9995)
		return formatted("%.3g ms", seconds * 1e3);
	if (seconds < 99.5)
		return formatted("%.3g s", seconds);
	if (whole < 3600)
		return formatted("%.0fm%02.0fs", floor(whole / 60), fmod(whole, 60));
	return formatted("%.0fh%02.0fm", floor(whole / 3600), floor(fmod(whole, 3600) / 60));
}

const char *format_local_time(int64_t time_us, bool with_date, bool with_milliseconds)
{
	time_t seconds = (time_t)(time_us / US_PER_SECOND);
	char text[32];
	struct tm parts;

	if (!localtime_r(&seconds, &parts))
		return unknown;
	strftime(text, sizeof text, with_date ? "%F %T" : "%T", &parts);
	return with_milliseconds ? formatted("%s.%03d", text, (int)(time_us / 1000 % 1000)) :
				   formatted("%s", text);
}

void buffer_put_digits(struct buffer *to, const char *before, uint64_t value, int least_digits)
{
	char digits[20], *end = digits + sizeof digits, *first = end;

	for (; value > 0 || end - first < least_digits; value /= 10)
		*--first = (char)('0' + value % 10);
	buffer_puts(to, before);
	buffer_append(to, first, (size_t)(end - first));
}

/* Writes the decimal point and the decimals. The value must have one to nine decimals. */
static void put_decimals(struct buffer *to, double value)
{
	uint64_t billionths = (uint64_t)llround(value * 1e9) % NS_PER_SECOND;
	int digits = 9;

	for (; billionths % 10 == 0; billionths /= 10)
		digits--;
	buffer_put_digits(to, ".", billionths, digits);
}

/* Counts, times and shares avoid printf(3), which was the largest cost of a sample. */
void buffer_put_number(struct buffer *to, double value)
{
	bool is_whole = value == floor(value);
	char text[32];
	int digits = 15;

	if (is_whole ? value >= 0 && value < 0x1p53 :
		       value >= 1e-4 && value < 1e6 && value == to_billionths(value)) {
		buffer_put_digits(to, "", (uint64_t)value, 1);
		if (!is_whole)
			put_decimals(to, value);
		return;
	}
	do
		snprintf(text, sizeof text, "%.*g", digits, value);
	while (digits++ < 17 && strtod(text, NULL) != value);
	buffer_puts(to, text);
}

void buffer_put_time(struct buffer *to, int64_t time_us)
{
	time_t seconds = (time_t)(time_us / US_PER_SECOND);
	struct tm parts = { 0 };

	gmtime_r(&seconds, &parts);
	buffer_put_digits(to, "", (uint64_t)parts.tm_year + 1900, 4);
	buffer_put_digits(to, "-", (uint64_t)parts.tm_mon + 1, 2);
	buffer_put_digits(to, "-", (uint64_t)parts.tm_mday, 2);
	buffer_put_digits(to, "T", (uint64_t)parts.tm_hour, 2);
	buffer_put_digits(to, ":", (uint64_t)parts.tm_min, 2);
	buffer_put_digits(to, ":", (uint64_t)parts.tm_sec, 2);
	buffer_put_digits(to, ".", (uint64_t)(time_us % US_PER_SECOND), 6);
	buffer_puts(to, "Z");
}

/* strptime() accepts 31 February, which timegm() then moves into March. */
static bool is_real_date(struct tm date)
{
	int day = date.tm_mday;

	timegm(&date);
	return date.tm_mday == day;
}

bool parse_time(const char *text, int64_t *time_us)
{
	struct tm parts = { 0 };
	int64_t fraction = 0, seconds;
	long offset;

	text = strptime(text, "%Y-%m-%d", &parts);
	if (!is_real_date(parts))
		return false;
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

#define US_PER_MINUTE (60 * US_PER_SECOND)

double round_step(double least)
{
	double decade = pow(10, floor(log10(least))), leading = least / decade;

	return decade * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

double round_scale(double value, double unit)
{
	double count = value > 0 ? value / unit : 1;
	double decade = pow(10, floor(log10(count)));

	return (count > decade ? 2 * ceil(count / decade / 2) : 1) * decade * unit;
}

int64_t round_length(int64_t least_us, int64_t unit_us)
{
	static const double seconds[] = { 0.001, 0.002, 0.005, 0.01, 0.02, 0.05,  0.1,	 0.2,  0.5,
					  1,	 2,	5,     10,   20,   30,	  60,	 120,  300,
					  600,	 1200,	1800,  3600, 7200, 10800, 21600, 43200 };
	int64_t length_us = US_PER_DAY;

	for (size_t i = 0; i < COUNT_OF(seconds); i++)
		if (llround(seconds[i] * 1e6) >= least_us &&
		    llround(seconds[i] * 1e6) % unit_us == 0)
			return llround(seconds[i] * 1e6);
	while (length_us < least_us || length_us < unit_us)
		length_us *= 2;
	return length_us;
}

static int64_t next_in_zone(int64_t time_us, int64_t step_us, int64_t zone_at_us)
{
	int64_t offset_us = clock_local(zone_at_us).tm_gmtoff * US_PER_SECOND;

	return time_us + (step_us - (time_us + offset_us) % step_us) % step_us;
}

/* Looks up the zone's offset twice, because summer time may begin or end before the tick. */
int64_t next_tick(int64_t time_us, int64_t step_us)
{
	return next_in_zone(time_us, step_us, next_in_zone(time_us, step_us, time_us));
}

const char *format_tick(int64_t time_us, int64_t step_us)
{
	const char *text = format_local_time(time_us, false, step_us < US_PER_SECOND);

	if (step_us < US_PER_MINUTE)
		return text;
	if (step_us >= US_PER_DAY || strcmp(text, "00:00:00") == 0)
		return formatted("%.10s", format_local_time(time_us, true, false));
	return formatted("%.5s", text);
}
