#include "sample/trend.h"

/* When the slices run out, neighbours merge and each covers twice the time. */
static void coarsen(struct trend *trend)
{
	struct trend merged = { .seconds = trend->seconds,
				.slice_seconds = 2 * trend->slice_seconds };

	for (size_t i = 0; i < TREND_SLICES; i++) {
		merged.slices[i / 2].sum += trend->slices[i].sum;
		merged.slices[i / 2].weight += trend->slices[i].weight;
	}
	*trend = merged;
}

void trend_add(struct trend *trend, double rate, double seconds)
{
	double start = trend->seconds, end = start + seconds;

	if (trend->slice_seconds <= 0)
		trend->slice_seconds = fmax(seconds, 1e-6);
	while ((start + seconds / 2) / trend->slice_seconds >= TREND_SLICES)
		coarsen(trend);
	/* A long sample covers several slices. */
	for (size_t i = (size_t)(start / trend->slice_seconds); i < TREND_SLICES; i++) {
		double from = (double)i * trend->slice_seconds;

		if (from > end)
			break;
		weighted_mean_add(&trend->slices[i], rate,
				  fmin(end, from + trend->slice_seconds) - fmax(start, from));
	}
	trend->seconds = end;
}

size_t trend_count(const struct trend *trend)
{
	if (trend->slice_seconds <= 0)
		return 0;
	return (size_t)fmin(fmax(round(trend->seconds / trend->slice_seconds), 1), TREND_SLICES);
}

double trend_rate(const struct trend *trend, size_t slice)
{
	return weighted_mean_of(&trend->slices[slice]);
}
