/* Shares and times are rounded before they are stored, to keep the numbers in JSON short. */
#pragma once

#include <math.h>

static inline double to_thousandths(double value)
{
	return round(value * 1e3) / 1e3;
}

static inline double to_millionths(double value)
{
	return round(value * 1e6) / 1e6;
}

static inline double to_tenths_of_nanoseconds(double seconds)
{
	return round(seconds * 1e10) / 1e10;
}

static inline double to_billionths(double value)
{
	return round(value * 1e9) / 1e9;
}
