#include "calibrate/curve.h"

#include "base/axis.h"
#include "base/text.h"

enum { ROWS = 8, COLUMN_WIDTH = 9 };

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

double curve_highest_latency(const struct curve *curve)
{
	double highest = 0;

	for (size_t i = 0; i < curve->count; i++)
		highest = fmax(highest, curve->points[i].latency_seconds);
	return highest;
}

const char *curve_describe_knee(const struct calibration *calibration, enum unit unit)
{
	double knee = calibration->map.knee_rate;

	if (knee == 0 && !(curve_has_idle_point(&calibration->curve) &&
			   curve_has_idle_point(&calibration->mixed_curve)))
		return "The idle latency could not be measured, so the knee is unknown.";
	if (knee == 0)
		return "The latency did not double at any rate, so there is no knee.";
	return formatted("The knee, where the latency has doubled, is at %s: %s of the peak.",
			 format_rate(knee, unit),
			 format_percent(knee / calibration_peak(calibration)));
}

/* Interpolates linearly between two points. */
static double latency_at(const struct curve *curve, int column)
{
	const struct curve_point *before = &curve->points[column / COLUMN_WIDTH];
	double share = (double)(column % COLUMN_WIDTH) / COLUMN_WIDTH;

	return share > 0 ?
		       (1 - share) * before->latency_seconds + share * before[1].latency_seconds :
		       before->latency_seconds;
}

static void put_figures(const struct curve *curve, enum unit unit, struct buffer *out)
{
	buffer_printf(out, "%8s ", formatted("%s/s", unit_names[unit]));
	for (size_t i = 0; i < curve->count; i++)
		buffer_printf(out, "%*s", COLUMN_WIDTH,
			      format_figure(curve->points[i].rate / unit_bytes(unit)));
	buffer_printf(out, "\n%8s ", "ns");
	for (size_t i = 0; i < curve->count; i++)
		buffer_printf(out, "%*.1f", COLUMN_WIDTH, curve->points[i].latency_seconds * 1e9);
	buffer_puts(out, "\n");
}

/* The points are evenly spaced, so that each has its figures below it. */
static void put_chart(const struct curve *curve, struct buffer *out)
{
	double step = round_step(curve_highest_latency(curve) * 1e9 / ROWS) / 1e9;

	for (long row = lround(curve_highest_latency(curve) / step); row >= 0; row--) {
		const char *line = "";
		int blanks = COLUMN_WIDTH - 4;

		for (int column = 0; column <= ((int)curve->count - 1) * COLUMN_WIDTH;
		     column++, blanks++) {
			if (lround(latency_at(curve, column) / step) == row) {
				line = formatted("%s%*s%c", line, blanks, "",
						 column % COLUMN_WIDTH ? '.' : 'o');
				blanks = -1;
			}
		}
		buffer_printf(out, "%5.4g ns |%s\n", (double)row * step * 1e9, line);
	}
}

void curve_write_text(const struct calibration *calibration, enum unit unit, struct buffer *out)
{
	if (calibration->curve.count == 0) {
		buffer_puts(out, "\n" NO_CURVE "\n");
		return;
	}
	unit = unit_for_rate(unit, calibration_peak(calibration));
	buffer_puts(out, "\nLoad-to-use latency as the other CPUs read faster and faster\n");
	put_chart(&calibration->curve, out);
	put_figures(&calibration->curve, unit, out);
	if (calibration->mixed_curve.count == 0)
		return;
	buffer_puts(out, "Latency while they copy, which mixes reads and writes\n");
	put_figures(&calibration->mixed_curve, unit, out);
	buffer_printf(out, "%s\n", curve_describe_knee(calibration, unit));
}
