#include "base/axis.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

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

static int64_t zone_offset_us(int64_t time_us)
{
	time_t seconds = (time_t)(time_us / US_PER_SECOND);
	struct tm parts = { 0 };

	localtime_r(&seconds, &parts);
	return parts.tm_gmtoff * US_PER_SECOND;
}

static int64_t next_in_zone(int64_t time_us, int64_t step_us, int64_t offset_us)
{
	return time_us + (step_us - (time_us + offset_us) % step_us) % step_us;
}

/* Looks up the zone's offset twice, because summer time may begin or end before the tick. */
int64_t next_tick(int64_t time_us, int64_t step_us)
{
	return next_in_zone(
		time_us, step_us,
		zone_offset_us(next_in_zone(time_us, step_us, zone_offset_us(time_us))));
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
