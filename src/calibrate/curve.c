#include "calibrate/curve.h"

/*
 * The first point counts as idle up to this share of the highest rate. A curve without an idle
 * point has no knee.
 */
#define IDLE_SHARE 0.15

bool curve_has_idle_point(const struct curve *curve)
{
	return curve->count > 1 &&
	       curve->points->rate <= IDLE_SHARE * curve->points[curve->count - 1].rate;
}

double curve_knee(const struct curve *curve)
{
	const struct curve_point *first = curve->points, *last, *below;
	double doubled = 2 * first->latency_seconds;

	if (!curve_has_idle_point(curve))
		return NAN;
	below = last = first + curve->count - 1;
	/* Search from the highest rate down, so that one outlier is not taken for the knee. */
	while (below > first && below->latency_seconds >= doubled)
		below--;
	if (below == last)
		return NAN;
	return below->rate + (below[1].rate - below->rate) * (doubled - below->latency_seconds) /
				     (below[1].latency_seconds - below->latency_seconds);
}
