#include "analysis/trend.h"

#include <math.h>

/* When the slices run out, neighbours merge and each covers twice the time. */
static void coarsen(struct trend *trend)
{
	for (size_t i = 0; i < TREND_SLICES; i++)
		trend->highest[i] = 2 * i < TREND_SLICES ?
					    fmax(trend->highest[2 * i], trend->highest[2 * i + 1]) :
					    NAN;
	trend->slice_seconds *= 2;
}

void trend_add(struct trend *trend, double rate, double seconds)
{
	double start = trend->seconds, middle = start + seconds / 2;

	if (trend->slice_seconds <= 0) {
		trend->slice_seconds = fmax(seconds, 1e-6);
		for (size_t i = 0; i < TREND_SLICES; i++)
			trend->highest[i] = NAN;
	}
	while (fmax(middle, start + seconds - trend->slice_seconds / 2) / trend->slice_seconds >=
	       TREND_SLICES)
		coarsen(trend);
	trend->seconds += seconds;
	/*
	 * A sample belongs to the slice that contains its middle, and to every slice whose middle
	 * it covers.
	 */
	for (size_t i = 0; i < TREND_SLICES; i++) {
		double centre = ((double)i + 0.5) * trend->slice_seconds;

		if (i == (size_t)(middle / trend->slice_seconds) ||
		    (centre >= start && centre < trend->seconds))
			trend->highest[i] = fmax(trend->highest[i], rate);
	}
}

size_t trend_count(const struct trend *trend)
{
	size_t count = trend->slice_seconds > 0 ? TREND_SLICES : 0;

	/* Up to the last slice that has a rate, or whose middle the run has passed. */
	while (count > 1 && isnan(trend->highest[count - 1]) &&
	       ((double)count - 0.5) * trend->slice_seconds >= trend->seconds)
		count--;
	return count;
}
